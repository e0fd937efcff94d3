"""`status`: calls to GitHub for 100 pull requests, and the time to read 1,000 journals."""

import json
import re
import subprocess
from pathlib import Path

from measure import Bench, duration, fastest, table
from replan import stuck_branch

ROOT = Path(__file__).resolve().parents[2]
TASKS = 1000
NOTES = "refs/notes/autoforge/"
CALL_COUNTING_TEST = "status::scale::a_hundred_pull_requests_take_ten_calls_and_110_points"


def run(bench: Bench) -> None:
    count_calls()
    clone = bench.scratch / "clone"
    multiply_journal(bench, clone, replan_once(bench, clone))
    rows = [time_offline(bench, clone, "packed", flags) for flags in ([], ["--json"])]
    loosen(bench, clone)
    rows += [time_offline(bench, clone, "loose", flags) for flags in ([], ["--json"])]
    table([f"{TASKS:,} tasks", "objects", "status", "git cat-file --batch", "ratio"], rows)


def count_calls() -> None:
    """The stand-in for GitHub lives in the tests, so a test does the counting."""
    command = [str(ROOT / "scripts" / "test"), CALL_COUNTING_TEST, "--nocapture"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    found = re.search(r"measured: (\{.*\})", done.stdout)
    if done.returncode != 0 or not found:
        raise SystemExit(f"{CALL_COUNTING_TEST} failed:\n{done.stdout}{done.stderr}")
    measured = json.loads(found[1])
    table(
        ["open pull requests", "gh calls", "points", "nodes in the largest query"],
        [
            [
                measured["pull_requests"],
                measured["calls"],
                measured["points"],
                f"{measured['nodes']:,} of 500,000",
            ]
        ],
    )


def replan_once(bench: Bench, clone: Path) -> str:
    """Runs a whole replan of a branch with twelve rounds, and returns its task."""
    replan = stuck_branch(bench, clone, rounds=12)
    return str(json.loads(bench.output([*replan, "--json"], clone))["task"])


def multiply_journal(bench: Bench, clone: Path, task: str) -> None:
    """Copies the task's notes under new names and ids, so that no two tasks share an object."""
    paths = bench.git(clone, "ls-tree", "-r", "--name-only", NOTES + task).split()
    notes = {path: bench.git(clone, "show", f"{NOTES}{task}:{path}") + "\n" for path in paths}
    transaction = json.loads(next(iter(notes.values())).splitlines()[0])["transaction"]
    stream = b""
    for number in range(1, TASKS):
        committer = "committer Bench <bench@example.com> 1700000000 +0000"
        stream += f"commit {NOTES}issue-{number}\n{committer}\ndata 0\n".encode()
        for path, text in notes.items():
            note = text.replace(transaction, f"{number:032x}").encode()
            stream += f"M 100644 inline {path}\ndata {len(note)}\n".encode() + note
    bench.git(clone, "fast-import", "--quiet", stdin=stream)
    bench.git(clone, "gc", "--quiet")


def loosen(bench: Bench, clone: Path) -> None:
    """Stores each object in a file of its own, as between one `git gc` and the next."""
    for pack in (clone / ".git" / "objects" / "pack").glob("*.pack"):
        content = pack.read_bytes()
        for part in pack.parent.glob(f"{pack.stem}.*"):
            part.unlink()
        bench.git(clone, "unpack-objects", "-q", stdin=content)


def time_offline(bench: Bench, clone: Path, storage: str, flags: list[str]) -> list[str]:
    """git is handed the ids of each journal's latest commit, tree and notes, and no more."""
    tips = bench.git(clone, "for-each-ref", "--format=%(objectname)", NOTES)
    listing = ["rev-list", "--objects", "--no-walk", "--no-object-names", "--stdin"]
    ids = bench.git(clone, *listing, stdin=tips.encode()) + "\n"
    report = json.loads(bench.output([bench.binary, "status", "--offline", "--json"], clone))
    if [task["stage"] for task in report["tasks"]] != ["done"] * TASKS:
        raise SystemExit("status did not read every journal to its end")
    ours, git = fastest(
        [
            bench.job([bench.binary, "status", "--offline", *flags], clone),
            bench.job(["git", "cat-file", "--batch"], clone, ids.encode()),
        ],
        rounds=30,
    )
    name = " ".join(["`--offline", *flags]) + "`"
    return [name, storage, duration(ours), duration(git), f"{ours / git:.2f}"]
