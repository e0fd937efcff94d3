"""`check` on a whole history: time, memory, false alarms and recall, beside Kingfisher's."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from fakes import credentials
from measure import Bench, Command, duration, fastest, peak_mib, table

ROUNDS = 5
KINGFISHER = ["kingfisher", "scan", ".", "--no-validate", "--no-update-check"]
KINGFISHER_STATUSES = (0, 200)


def run(bench: Bench) -> None:
    clone = bench.clone()
    has_peer = shutil.which(KINGFISHER[0]) is not None
    if not has_peer:
        print("Kingfisher is not on PATH (`pip install kingfisher-bin`), so it is left out.\n")
    speed(bench, clone, has_peer)
    growth(bench, clone)
    alarms(bench, clone)
    recall(bench, clone, has_peer)


def findings(bench: Bench, clone: Path) -> list[dict[str, Any]]:
    report = bench.output([bench.binary, "check", "--all", "--json"], clone, ok=(0, 1))
    return list(json.loads(report)["findings"])


def speed(bench: Bench, clone: Path, has_peer: bool) -> None:
    commands: dict[str, Command] = {
        "git log -p": ["git", "log", "-p"],
        "check --all": [bench.binary, "check", "--all"],
    }
    if has_peer:
        commands["Kingfisher"] = KINGFISHER
    jobs = [
        bench.job(command, clone, ok=(1, *KINGFISHER_STATUSES)) for command in commands.values()
    ]
    times = fastest(jobs, ROUNDS)
    rows = [
        [name, duration(time), f"{time / times[0]:.2f}", *peak_mib(bench, command, clone)]
        for (name, command), time in zip(commands.items(), times, strict=True)
    ]
    print(f"{bench.git(clone, 'rev-list', '--count', 'HEAD')} commits, fastest of {ROUNDS} runs.\n")
    table(["program", "time", "ratio", "peak heap, MiB", "peak resident, MiB"], rows)


def growth(bench: Bench, clone: Path) -> None:
    line = bench.git(clone, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    rows = []
    for share in (8, 4, 2, 1):
        span = f"{line[0]}..{line[len(line) // share - 1]}"
        ours = bench.job([bench.binary, "check", span], clone, ok=(0, 1))
        time, git = fastest([ours, bench.job(["git", "log", "-p", span], clone)], 3)
        commits = bench.git(clone, "rev-list", "--count", span)
        rows.append([commits, duration(time), f"{time / git:.2f}"])
    table(["oldest commits", "check", "ratio to git log -p"], rows)


def alarms(bench: Bench, clone: Path) -> None:
    distinct = {found["fingerprint"]: found for found in findings(bench, clone)}
    print(f"{len(distinct)} distinct findings before anything is planted.\n")
    places = Counter((found["rule"], found["path"] or "message") for found in distinct.values())
    table(["rule", "where", "count"], [[*place, count] for place, count in places.items()])


def recall(bench: Bench, clone: Path, has_peer: bool) -> None:
    """Each sample is a file of its own, added in one commit and removed in the next."""
    bare, named = credentials(1), credentials(2)
    for rule, sample in named.items():
        if not re.search(r"[ =]\S", sample):
            named[rule] = f'{rule.upper().replace("-", "_")} = "{sample}"'
    styles = {"bare": bare, "named": named}
    for style, samples in styles.items():
        (clone / "planted" / style).mkdir(parents=True)
        for index, sample in enumerate(samples.values()):
            (clone / "planted" / style / f"{index}.txt").write_text(sample + "\n")
    bench.git(clone, "add", "--force", "planted")
    bench.git(clone, "commit", "--quiet", "-m", "Plant")
    bench.git(clone, "revert", "--no-edit", "HEAD")

    reports = {"check --all": json.dumps(findings(bench, clone))}
    if has_peer:
        peer = [*KINGFISHER, "--format", "jsonl"]
        reports["Kingfisher"] = bench.output(peer, clone, ok=KINGFISHER_STATUSES)
    rows = [
        [name, *(len(set(re.findall(rf"planted/{style}/\d+", report))) for style in styles)]
        for name, report in reports.items()
    ]
    table([f"found, of {len(bare)} types", "bare", "assigned to the vendor's name"], rows)
