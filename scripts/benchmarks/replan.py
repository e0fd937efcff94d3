"""What a replan costs beside its agent: the git processes that it starts, and its flushes."""

import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

from measure import Bench, table

ROOT = Path(__file__).resolve().parents[2]
AGENT = ROOT / "tests" / "cli" / "status" / "agent.sh"
TRACED = "execve,fsync,fdatasync"


def stuck_branch(bench: Bench, clone: Path, rounds: int) -> list[str | Path]:
    """Makes a branch with a commit and two findings a round, and returns the command to replan it."""
    bench.git(bench.scratch, "init", "--quiet", clone)
    (clone / ".autoforge.toml").write_text('[validation]\ncommands = ["test -s cart.txt"]\n')
    bench.git(clone, "add", ".")
    bench.git(clone, "commit", "--quiet", "-m", "Start")
    bench.git(clone, "switch", "--quiet", "-c", "old")
    for number in range(rounds):
        (clone / "coupons.txt").write_text(f"version {number}\n")
        bench.git(clone, "add", ".")
        bench.git(clone, "commit", "--quiet", "-m", "Add coupons")
    issue, findings = bench.scratch / "coupons.md", bench.scratch / "findings.md"
    issue.write_text("# Coupons\n\nA coupon lowers the total.\n")
    reviews = (f"## Round {n}\n- Flaw {n}a\n- Flaw {n}b\n" for n in range(1, rounds + 1))
    findings.write_text("".join(reviews))
    bench.git(clone, "config", "autoforge.agent.command", shlex.join(["sh", str(AGENT)]))
    bench.git(clone, "config", "autoforge.agent.sandbox", "off")
    return [bench.binary, "replan", "old", "--issue", issue, "--findings", findings, "--yes"]


def run(bench: Bench) -> None:
    if not shutil.which("strace"):
        raise SystemExit("this part needs strace; install it")
    rows = []
    for rounds in (2, 20, 200):
        clone, remote = bench.scratch / f"clone-{rounds}", bench.scratch / f"remote-{rounds}.git"
        replan = stuck_branch(bench, clone, rounds)
        bench.git(bench.scratch, "init", "--quiet", "--bare", remote)
        bench.git(clone, "remote", "add", "origin", remote)
        bench.git(clone, "push", "--quiet", "origin", "main", "old")
        trace = bench.scratch / "trace"
        strace = ["strace", "--follow-forks", "--successful-only", "--string-limit=200"]
        bench.output([*strace, f"--trace={TRACED}", f"--output={trace}", *replan], clone)
        counts = count(trace.read_text(errors="replace"))
        rows.append([rounds, counts["ours"], counts["others"], counts["flushes"]])
    table(["rounds", "git, started by autoforge", "by git and the agent", "flushes"], rows)


def count(trace: str) -> Counter[str]:
    """Every git command of autoforge's turns hooks off, or names its repository."""
    counts: Counter[str] = Counter()
    for line in trace.splitlines():
        if re.search(r" f(data)?sync\(", line):
            counts["flushes"] += 1
        elif re.search(r' execve\("[^"]*/git(-(upload|receive)-pack)?"', line):
            is_ours = "core.hooksPath=" in line or "--git-dir" in line
            counts["ours" if is_ours else "others"] += 1
    return counts
