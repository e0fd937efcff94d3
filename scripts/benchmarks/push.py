"""`check` and the installed pre-push hook on a push, against git reading the same commits."""

import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

from measure import Bench, Command, duration, fastest, table

PUSHES = 9
ROUNDS = 25
NOTHING = "0" * 40
URL = "https://forge.invalid/o/r"
Job = Callable[[], None]


def run(bench: Bench) -> None:
    clone = bench.clone()
    bench.git(clone, "remote", "add", "origin", URL)
    bench.output([bench.binary, "hook", "install"], clone)
    rows, checks = [], []
    for size in (1, 3, 10):
        pushes = stretches(bench, clone, size)
        checks.append([size, *check_ratios(bench, clone, pushes)])
        for remote_refs in (3, 1000):
            rows.append(row(bench, clone, pushes, size, remote_refs, is_new=False))
            rows.append(row(bench, clone, pushes, size, remote_refs, is_new=True))
    print(
        f"Each row is {PUSHES} pushes from the history, each the fastest of {ROUNDS} runs; medians.\n"
    )
    heading = ["push", "commits", "remote refs", "git", "hook", "ratio", "worst", "without sh"]
    table(heading, rows)
    table(["commits", "git-autoforge check", "git autoforge check", "git and `true`"], checks)
    if shutil.which("ripsecrets"):
        compare_with_ripsecrets(bench, clone)


def stretches(bench: Bench, clone: Path, size: int) -> list[tuple[str, str]]:
    """The newest runs of `size` commits without a merge that do not overlap, as (base, tip)."""
    lines = bench.git(clone, "rev-list", "--parents", "--topo-order", "HEAD").splitlines()
    parents = {ids[0]: ids[1:] for ids in map(str.split, lines)}
    found: list[tuple[str, str]] = []
    used: set[str] = set()
    for tip in parents:
        run = [tip]
        while len(run) <= size and len(parents[run[-1]]) == 1 and run[-1] not in used:
            run.append(parents[run[-1]][0])
        if len(run) > size:
            used.update(run[:-1])
            found.append((run[-1], tip))
        if len(found) == PUSHES:
            return found
    raise SystemExit("this history is too short; name a longer one with --repo")


def track(bench: Bench, clone: Path, base: str, count: int) -> None:
    """Gives the remote `count` branches: one at `base`, the rest along the history behind it."""
    tips = bench.git(clone, "rev-list", f"--max-count={count}", base).split()
    refs = "".join(f"{tip} refs/remotes/origin/b{index:04}\n" for index, tip in enumerate(tips))
    (clone / ".git/packed-refs").write_text(
        "# pack-refs with: peeled fully-peeled sorted \n" + refs
    )


def hook(bench: Bench, clone: Path, tip: str, old: str) -> list[Job]:
    """The installed script, and the program by itself."""
    line = f"refs/heads/topic {tip} refs/heads/topic {old}\n".encode()
    ways: list[Command] = [[clone / ".git/hooks/pre-push"], [bench.binary, "hook", "pre-push"]]
    return [bench.job([*way, "origin", URL], clone, line, (0, 1)) for way in ways]


def row(
    bench: Bench, clone: Path, pushes: list[tuple[str, str]], size: int, refs: int, is_new: bool
) -> list[object]:
    times = []
    for base, tip in pushes:
        track(bench, clone, base, refs)
        baseline = [bench.job(["git", "log", "-p", f"{base}..{tip}"], clone)]
        if is_new:
            baseline.append(bench.job(["git", "rev-list", tip, "--not", "--remotes"], clone))
        ours = hook(bench, clone, tip, NOTHING if is_new else base)
        script, program, *git = fastest([*ours, *baseline], ROUNDS)
        times.append((sum(git), script, program))
    ratios = [script / git for git, script, _ in times]
    bare = statistics.median(program / git for git, _, program in times)
    medians = [duration(statistics.median(time[side] for time in times)) for side in (0, 1)]
    shown = [f"{ratio:.2f}" for ratio in (statistics.median(ratios), max(ratios), bare)]
    return ["new branch" if is_new else "update", size, refs, *medians, *shown]


def check_ratios(bench: Bench, clone: Path, pushes: list[tuple[str, str]]) -> list[str]:
    """The program alone, as git starts it, and git starting a program that does nothing."""
    nothing = bench.scratch / "nothing" / "git-nothing"
    nothing.parent.mkdir(exist_ok=True)
    shutil.copy(shutil.which("true") or "/bin/true", nothing)
    ratios = []
    for base, tip in pushes:
        commands: list[Command] = [
            ["git", "log", "-p"],
            [bench.binary, "check"],
            ["git", "autoforge", "check"],
            ["git", f"--exec-path={nothing.parent}", "nothing"],
        ]
        jobs = [bench.job([*command, f"{base}..{tip}"], clone, ok=(0, 1)) for command in commands]
        git, *others = fastest(jobs, ROUNDS)
        ratios.append([time / git for time in others])
    return [f"{statistics.median(column):.2f}" for column in zip(*ratios, strict=True)]


def compare_with_ripsecrets(bench: Bench, clone: Path) -> None:
    """ripsecrets reads files and not commits, so it is given those that the push changed."""
    ratios = []
    for base, tip in stretches(bench, clone, 3):
        bench.git(clone, "checkout", "--quiet", tip)
        changed = bench.git(clone, "diff", "-z", "--name-only", "--diff-filter=d", base, tip)
        peer = bench.job(["ripsecrets", *changed.strip("\0").split("\0")], clone, ok=(0, 1))
        log = bench.job(["git", "log", "-p", f"{base}..{tip}"], clone)
        peer_time, git_time = fastest([peer, log], 5)
        ratios.append(peer_time / git_time)
    print(f"ripsecrets on the pushes of 3 commits: {statistics.median(ratios):.1f} times git.")
