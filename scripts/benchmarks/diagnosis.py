"""What reading the commits adds to `status N`, and to a list of 100 pull requests."""

import json
import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import fake_github
from fake_github import URL
from measure import Bench, duration, fastest, table
from review_dumps import Json, Post

FINDINGS = 5
LINES_IN_A_FILE = 200
LINES_IN_A_FIX = 10
LISTED = 100
DIAGNOSED = 20
PULLS_IN_A_QUERY = 25
START = datetime(2026, 1, 1, tzinfo=UTC)


def run(bench: Bench) -> None:
    forge = bench.clone("forge")
    bench.git(bench.scratch, "clone", "--quiet", "--bare", forge, "clone")
    clone = bench.scratch / "clone"
    bench.git(clone, "remote", "set-url", "origin", URL)
    bench.git(clone, "config", "--global", f"url.file://{forge}.insteadOf", URL)
    objects = clone / "objects"
    before = set(objects.rglob("*"))

    def forget() -> None:
        for path in sorted(set(objects.rglob("*")) - before, reverse=True):
            (path.rmdir if path.is_dir() else path.unlink)()

    time_one(bench, forge, clone, forget)
    time_list(bench, forge, clone, forget)


def time_one(bench: Bench, forge: Path, clone: Path, forget: Callable[[], None]) -> None:
    """20 rounds of a 5,000-line change, against `git log -p` and one fetch."""
    posts = make_rounds(bench, forge, number=1, files=25, rounds=20)
    fake_github.serve(bench, 1, str(posts[-1].commit), posts)
    status = [str(bench.binary), "status", "1", "--json"]
    diagnosis = json.loads(bench.output(status, clone))["diagnosis"]
    if diagnosis["cause"] != "fix-churn" or diagnosis["growth"]["first"] < 5000:
        raise SystemExit(f"the diagnosis is not that of the change that was made: {diagnosis}")
    fetch = ["git", "fetch", "--quiet", "--no-tags", "origin", "main", "refs/pull/1/head"]
    whole, reviews, fetching, log = fastest(
        [
            bench.job(status, clone),
            # Without a clone it makes the same calls to gh, and reads no commit.
            bench.job([*status, "--repo", "o/r"], bench.scratch),
            bench.job(fetch, clone),
            bench.job(["git", "log", "-p", "main..refs/pull/1/head"], forge),
        ],
        rounds=10,
        prepare=forget,
    )
    ours, limit = whole - reviews, 2 * log + fetching
    times = map(duration, [whole, reviews, ours, log, fetching])
    heading = ["status N", "reading reviews", "diagnosis", "git log -p", "fetch"]
    table([*heading, "ratio to 2 logs + 1 fetch"], [[*times, f"{ours / limit:.2f}"]])


def time_list(bench: Bench, forge: Path, clone: Path, forget: Callable[[], None]) -> None:
    """Each that is diagnosed has six rounds of a 1,000-line change. The others have two rounds."""
    long = [make_rounds(bench, forge, n, files=5, rounds=6) for n in range(2, DIAGNOSED + 2)]
    histories = long + [long[0][: 2 * FINDINGS]] * (LISTED - DIAGNOSED)
    pulls = [graph_node(number, posts) for number, posts in enumerate(histories, 2)]
    listing = {"pullRequests": {"nodes": [{"number": pull["number"]} for pull in pulls]}}
    fake_github.answer(bench, "graphql", {"data": {"repository": listing}})
    for start in range(0, LISTED, PULLS_IN_A_QUERY):
        batch = {f"p{it['number']}": it for it in pulls[start : start + PULLS_IN_A_QUERY]}
        path = f"graphql{pulls[start]['number']}"
        fake_github.answer(bench, path, {"data": {"repository": batch}})

    status = [str(bench.binary), "status", "--json"]
    report = json.loads(bench.output(status, clone))
    causes = [pull["cause"] for pull in report["pull_requests"]]
    if (len(causes), causes.count("fix-churn"), report["warnings"]) != (LISTED, DIAGNOSED, []):
        raise SystemExit(f"the list is not the one that was made: {causes} {report['warnings']}")
    heads = [f"refs/pull/{number}/head" for number in range(2, DIAGNOSED + 2)]
    whole, counts, fetching = fastest(
        [
            bench.job(status, clone),
            bench.job([*status, "--repo", "o/r"], bench.scratch),
            bench.job(["git", "fetch", "--quiet", "--no-tags", "origin", "main", *heads], clone),
        ],
        rounds=10,
        prepare=forget,
    )
    row = [*map(duration, [whole, counts, fetching]), f"{whole / (counts + fetching):.2f}"]
    table(["status", "by counts alone", "fetch", "ratio to counts + fetch"], [row])


def make_rounds(bench: Bench, forge: Path, number: int, files: int, rounds: int) -> list[Post]:
    """Adds lines to the history's own files. Each review finds fault with what the last fix wrote."""
    rng = random.Random(number)
    bench.git(forge, "switch", "--quiet", "--detach", "main")
    texts = {}
    for name in bench.git(forge, "ls-files").splitlines():
        path = forge / name
        # Tests and generated files, such as `a.pb.go`, would not count.
        if "".join(path.suffixes) in (".go", ".rs", ".py", ".js", ".ts") and "test" not in name:
            texts[name] = path.read_bytes().splitlines(keepends=True)
    names = rng.sample([name for name in texts if len(texts[name]) >= 100], files)
    posts: list[Post] = []
    for index in range(rounds):
        places = []
        for name in rng.sample(names, FINDINGS) if index else names:
            at = rng.randrange(len(texts[name]))
            count = LINES_IN_A_FIX if index else LINES_IN_A_FILE
            new = [b"\tvalue := compute(%d)\n" % rng.getrandbits(64) for _ in range(count)]
            texts[name][at : at + 3] = new
            (forge / name).write_bytes(b"".join(texts[name]))
            places.append((name, at + 1))
        bench.git(forge, "commit", "--quiet", "-am", f"Round {index + 1}")
        head, time = bench.git(forge, "rev-parse", "HEAD"), START + timedelta(hours=index)
        for name, line in places[:FINDINGS]:
            key = len(posts)
            posts.append(
                Post("thread", key, "bot[bot]", time, f"Flaw{key}", head, path=name, line=line)
            )
    bench.git(forge, "update-ref", f"refs/pull/{number}/head", "HEAD")
    bench.git(forge, "repack", "--quiet", "-d")
    return posts


def graph_node(number: int, posts: list[Post]) -> Json:
    def thread(post: Post) -> Json:
        comment = {
            "id": f"{number}-{post.key}",
            "author": {"__typename": "Bot", "login": post.login},
            "body": post.body,
            "createdAt": post.at.isoformat(),
            "path": post.path,
            "originalLine": post.line,
            "originalCommit": {"oid": post.commit},
        }
        return {"isResolved": False, "comments": {"nodes": [comment]}}

    return {
        "number": number,
        "url": f"{URL}/pull/{number}",
        "state": "OPEN",
        "baseRefName": "main",
        "headRefName": f"topic{number}",
        "headRefOid": posts[-1].commit,
        "reviewThreads": {"nodes": [thread(post) for post in posts]},
    }
