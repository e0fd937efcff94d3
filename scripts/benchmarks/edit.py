"""`git autoforge edit` against Codex's own apply_patch, and its growth with the size of a file.

Codex is the binary in npm's @openai/codex, started under the name apply_patch. Every time is that
of a whole process. An edit that succeeds is timed there and back again, turn by turn, so that each
run changes the file.
"""

import itertools
import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Bench, Command, duration, fastest, table

ROOT = Path(__file__).resolve().parents[2]
SMALL, LARGE = 50_000, 500_000
Job = Callable[[], None]


def run(bench: Bench) -> None:
    bench.git(bench.scratch, "init", "--quiet", "work")
    against_codex(bench, bench.scratch / "work")
    growth(bench, bench.scratch / "work")


def varied(count: int) -> list[str]:
    return [f"    total_{n} = compute({n}, 'item') + offset" for n in range(count)]


def repetitive(count: int) -> list[str]:
    return ["    total = compute(1, 'item') + offset"] * count


def text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def patch(path: str, old: str, new: str) -> str:
    rows = [f"-{row}" for row in old.split("\n")] + [f"+{row}" for row in new.split("\n")]
    return text(["*** Begin Patch", f"*** Update File: {path}", "@@", *rows, "*** End Patch"])


def replace(path: str, old: str, new: str) -> str:
    return json.dumps({"path": path, "old_string": old, "new_string": new})


def sloppy(path: str, old: str, new: str) -> str:
    return text([f"*** Edit File: {path}", "*** Find", old, "*** Replace", new])


SPELLINGS = {"apply_patch": patch, "replace": replace, "sloppy": sloppy}


def in_turn(jobs: list[Job]) -> Job:
    turns = itertools.cycle(jobs)
    return lambda: next(turns)()


def against_codex(bench: Bench, work: Path) -> None:
    subprocess.run([ROOT / "scripts" / "tools" / "agents"], check=True)
    codex = bench.scratch / "apply_patch"
    codex.symlink_to((ROOT / "target" / "tools" / "bin" / "codex").resolve(strict=True))
    commands: dict[str, Command] = {
        "ours.py": [bench.binary, "edit", "--format", "apply_patch"],
        "theirs.py": [codex],
    }
    rows = []
    for count, rounds in [(50, 301), (100_000, 41)]:
        lines = varied(count)
        old, new = lines[count // 2], "    changed = True"
        jobs = []
        for name, command in commands.items():
            (work / name).write_text(text(lines))
            payloads = [patch(name, old, new), patch(name, new, old)]
            jobs.append(in_turn([bench.job(command, work, each.encode()) for each in payloads]))
        mine, theirs = fastest(jobs, rounds)
        expected = text(lines).replace(old, new)
        if any((work / name).read_text() != expected for name in commands):
            raise SystemExit("a patch gave the wrong file")
        rows.append(
            [f"{count:,}", rounds, duration(mine), duration(theirs), f"{mine / theirs:.2f}"]
        )
    table(["lines", "fastest of", "autoforge", "Codex", "ratio"], rows)


@dataclass(frozen=True)
class Case:
    name: str
    format: str
    lines: Callable[[int], list[str]]
    """The file, but for its last line, which is LAST."""
    old: str
    new: str = "refused"
    back: tuple[str, str] | None = None
    """The edit that undoes this one. Without one, this one must be refused."""


LAST = "    last = \u201cone\u201d"
ALMOST = "\n".join([*repetitive(200), "    missing"])
CASES = [
    Case("exact", "apply_patch", varied, LAST, "x = 2", ("x = 2", LAST)),
    Case(
        "last pass",
        "apply_patch",
        varied,
        '    last = "one"',
        "    x = \u20182",
        ("    x = '2", LAST),
    ),
    Case(
        "last pass",
        "replace",
        varied,
        '\tlast = "one"',
        "\tx = \u20182",
        ("\tx = '2", f"\t{LAST.strip()}"),
    ),
    Case(
        "gaps",
        "sloppy",
        varied,
        "last = \u2026",
        "tsal = \u2026",
        ("tsal = \u2026", "last = \u2026"),
    ),
    Case("no match", "apply_patch", varied, "    total_7 = compute(8)"),
    Case("no match, repetitive", "apply_patch", repetitive, ALMOST),
    Case("no match, repetitive", "replace", repetitive, ALMOST),
    Case("ambiguous, repetitive", "replace", repetitive, "\n".join(repetitive(200))),
    Case(
        "gaps, no match, repetitive", "sloppy", repetitive, "total\u2026\n\u2026\nmissing(\u2026)"
    ),
]


def case_job(bench: Bench, work: Path, case: Case, count: int) -> Job:
    path = f"{count}.py"
    content = text([*case.lines(count), LAST]).encode()
    bench.output([bench.binary, "write", path], work, content)
    command: Command = [bench.binary, "edit", "--format", case.format]
    edits = [(case.old, case.new), *([case.back] if case.back else [])]
    payloads = [SPELLINGS[case.format](path, old, new).encode() for old, new in edits]
    return in_turn([bench.job(command, work, each, [0 if case.back else 1]) for each in payloads])


def hashline_job(bench: Bench, work: Path, count: int, place: str) -> Job:
    """Rewrites the last two lines, which are a function, under the tag that the last run printed."""
    path = f"{count}.py"
    body = [line for n in range(count // 2) for line in (f"def f{n}():", f"    return {n}")]
    header = bench.output([bench.binary, "write", path], work, text(body).encode())
    command: Command = [bench.binary, "edit", "--format", "hashline"]
    turns = itertools.count()

    def once() -> None:
        nonlocal header
        operation = f"PUT {count - 1}{place.format(count)}:\n+def g():\n+    return {next(turns)}\n"
        header = bench.output(command, work, (header + operation).encode()).splitlines(True)[0]

    return once


def growth(bench: Bench, work: Path) -> None:
    rows = []

    def measure(form: str, name: str, jobs: list[Job], rounds: int) -> None:
        small, large = fastest(jobs, rounds)
        rows.append([form, name, rounds, duration(small), duration(large), f"{large / small:.1f}"])

    for case in CASES:
        jobs = [case_job(bench, work, case, count) for count in (SMALL, LARGE)]
        measure(case.format, case.name, jobs, 15)
    for name, place, rounds in [("range", ".={}", 15), ("block", "*", 5)]:
        jobs = [hashline_job(bench, work, count, place) for count in (SMALL, LARGE)]
        measure("hashline", name, jobs, rounds)
    table(["format", "case", "fastest of", f"{SMALL:,} lines", f"{LARGE:,} lines", "ratio"], rows)
