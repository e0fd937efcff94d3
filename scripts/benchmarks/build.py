"""A release build of the working tree, against one that optimises all of it and links with LTO."""

import os
import resource
import statistics
import subprocess
from pathlib import Path

import push
from measure import Bench, fastest, table

ROOT = Path(__file__).resolve().parents[2]
ALL_OPTIMISED = ["--config=profile.release.opt-level=3", "--config=profile.release.lto=true"]


def run(bench: Bench) -> None:
    subprocess.run(["cargo", "fetch", "--quiet", "--locked"], cwd=ROOT, check=True)
    builds = [build(bench.scratch / "ours", []), build(bench.scratch / "all", ALL_OPTIMISED)]
    programs = [program for program, _ in builds]
    clone = bench.clone()
    history = [bench.job([program, "check", "--all"], clone, ok=(0, 1)) for program in programs]
    helps = [bench.job([program, "-h"], clone) for program in programs]
    figures = {
        "build, CPU seconds": [seconds for _, seconds in builds],
        "program, MB": [program.stat().st_size / 1e6 for program in programs],
        "`check --all`, s": fastest(history, 5),
        "`-h`, ms": [1000 * time for time in fastest(helps, push.ROUNDS)],
        "hook without its shell, ms": [1000 * time for time in hook(bench, clone, programs)],
    }
    rows = [[name, f"{a:.3g}", f"{b:.3g}", f"{a / b:.2f}"] for name, (a, b) in figures.items()]
    table(["", "release", "all optimised", "ratio"], rows)


def build(target: Path, flags: list[str]) -> tuple[Path, float]:
    """The program, and the processor time of building it from nothing."""
    command = ["cargo", "build", "--quiet", "--release", "--locked", "--bin=git-autoforge", *flags]
    before = children_seconds()
    subprocess.run(
        command, cwd=ROOT, env=os.environ | {"CARGO_TARGET_DIR": str(target)}, check=True
    )
    return target / "release" / "git-autoforge", children_seconds() - before


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def hook(bench: Bench, clone: Path, programs: list[Path]) -> list[float]:
    """Each program's median time on updates of three commits."""
    times = []
    for base, tip in push.stretches(bench, clone, 3):
        line = f"refs/heads/topic {tip} refs/heads/topic {base}\n".encode()
        arguments = ["hook", "pre-push", "origin", push.URL]
        jobs = [bench.job([program, *arguments], clone, line, (0, 1)) for program in programs]
        times.append(fastest(jobs, push.ROUNDS))
    return [statistics.median(column) for column in zip(*times, strict=True)]
