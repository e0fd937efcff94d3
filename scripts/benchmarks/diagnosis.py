"""`status N` on 20 rounds of a 5,000-line change, against `git log -p` and one fetch."""

import json
import random
from pathlib import Path

from measure import Bench, duration, fastest, table

ROUNDS = 20
FINDINGS = 5
FILES = 25
LINES_IN_A_FILE = 200
LINES_IN_A_FIX = 10
URL = "https://github.com/o/r"
USER = {"login": "reviewer", "type": "User"}

# Answers `gh api -i --hostname HOST -X METHOD PATH` from a file, and refuses GraphQL.
GH = """#!/bin/sh
path=${7%%\\?*}
file="$HOME/api/$path.json"
if [ -f "$file" ]; then printf 'HTTP/2.0 200 OK\\n\\n'; exec cat "$file"; fi
printf 'HTTP/2.0 403 Forbidden\\n\\n{}'
"""

Place = tuple[str, int]


def run(bench: Bench) -> None:
    forge = bench.clone("forge")
    bench.git(bench.scratch, "clone", "--quiet", "--bare", forge, "clone")
    clone = bench.scratch / "clone"
    bench.git(clone, "remote", "set-url", "origin", URL)
    bench.git(clone, "config", "--global", f"url.file://{forge}.insteadOf", URL)
    rounds = make_rounds(bench, forge)
    serve(bench, rounds)

    objects = clone / "objects"
    before = set(objects.rglob("*"))

    def forget() -> None:
        for path in sorted(set(objects.rglob("*")) - before, reverse=True):
            (path.rmdir if path.is_dir() else path.unlink)()

    status = [str(bench.binary), "status", "1", "--json"]
    diagnosis = json.loads(bench.output(status, clone))["diagnosis"]
    if diagnosis["cause"] != "fix-churn" or diagnosis["growth"]["first"] < 5000:
        raise SystemExit(f"the diagnosis is not that of the change that was made: {diagnosis}")
    fetch = ["git", "fetch", "--quiet", "--no-tags", "origin", "main", "refs/pull/1/head"]
    whole, reviews, fetching, log = fastest(
        [
            bench.job(status, clone),
            # Without a clone it makes the same calls to gh, and diagnoses nothing.
            bench.job([*status, "--repo", "o/r"], bench.scratch),
            bench.job(fetch, clone),
            bench.job(["git", "log", "-p", "main..refs/pull/1/head"], forge),
        ],
        rounds=30,
        prepare=forget,
    )
    ours, limit = whole - reviews, 2 * log + fetching
    times = map(duration, [whole, reviews, ours, log, fetching])
    heading = ["status N", "reading reviews", "diagnosis", "git log -p", "fetch"]
    table([*heading, "ratio to 2 logs + 1 fetch"], [[*times, f"{ours / limit:.2f}"]])


def make_rounds(bench: Bench, forge: Path) -> list[tuple[str, list[Place]]]:
    """Adds lines to the history's own files. Each review finds fault with what the last fix wrote."""
    rng = random.Random(1)
    texts = {}
    for name in bench.git(forge, "ls-files").splitlines():
        path = forge / name
        # Tests and generated files, such as `a.pb.go`, would not count.
        if "".join(path.suffixes) in (".go", ".rs", ".py", ".js", ".ts") and "test" not in name:
            texts[name] = path.read_bytes().splitlines(keepends=True)
    names = rng.sample([name for name in texts if len(texts[name]) >= 100], FILES)
    bench.git(forge, "switch", "--quiet", "-c", "topic")
    rounds = []
    for number in range(ROUNDS):
        places = []
        for name in rng.sample(names, FINDINGS) if number else names:
            at = rng.randrange(len(texts[name]))
            count = LINES_IN_A_FIX if number else LINES_IN_A_FILE
            new = [
                b"\tvalue := compute(%d, %d)\n" % (number, rng.getrandbits(64))
                for _ in range(count)
            ]
            texts[name][at : at + 3] = new
            (forge / name).write_bytes(b"".join(texts[name]))
            places.append((name, at + 1))
        bench.git(forge, "commit", "--quiet", "-am", f"Round {number + 1}")
        rounds.append((bench.git(forge, "rev-parse", "HEAD"), places[:FINDINGS]))
    bench.git(forge, "update-ref", "refs/pull/1/head", "HEAD")
    bench.git(forge, "repack", "--quiet", "-d")
    return rounds


def serve(bench: Bench, rounds: list[tuple[str, list[Place]]]) -> None:
    """Makes the rounds pull request 1, and puts a gh on PATH that serves it."""
    head, threads = rounds[-1][0], list[dict[str, object]]()
    for minute, (commit, places) in enumerate(rounds):
        for path, line in places:
            number = len(threads) + 1
            threads.append(
                {
                    "id": number,
                    "node_id": str(number),
                    "user": USER,
                    "author_association": "MEMBER",
                    "body": f"Flaw{number}",
                    "html_url": f"{URL}/pull/1#{number}",
                    "created_at": f"2026-01-01T{minute // 60:02}:{minute % 60:02}:00Z",
                    "original_commit_id": commit,
                    "path": path,
                    "original_line": line,
                }
            )
    pull = {"number": 1, "html_url": f"{URL}/pull/1", "state": "open", "title": "A change"}
    pull |= {
        "labels": [],
        "base": {"ref": "main", "sha": head},
        "head": {"ref": "topic", "sha": head},
    }
    answers = {
        "pulls/1": pull,
        "pulls/1/comments": threads,
        "pulls/1/reviews": [],
        "issues/1/comments": [],
    }
    for name, answer in answers.items():
        file = bench.scratch / "home/api/repos/o/r" / f"{name}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(answer))
    (bench.scratch / "bin").mkdir(exist_ok=True)
    (bench.scratch / "bin/gh").write_text(GH)
    (bench.scratch / "bin/gh").chmod(0o755)
