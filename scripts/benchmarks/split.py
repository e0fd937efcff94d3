"""A split of a change to 1,000 files into five parts, against a replan of it. Validation is instant."""

import shlex
import shutil
from pathlib import Path

from measure import Bench, duration, fastest, table

AGENT = Path(__file__).resolve().parents[2] / "tests" / "cli" / "status" / "agent.sh"
PARTS, FOLDERS, FILES = 5, 10, 20
# The replan's agent writes as many files, with other text, and then answers.
REWRITE = 'for file in p*/*/*; do echo "again $file" >"$file"; done; git commit -qam Again; sh "$0"'


def write_all(clone: Path, word: str) -> None:
    for part in range(PARTS):
        for folder in range(FOLDERS):
            place = clone / f"p{part}" / f"f{folder}"
            place.mkdir(parents=True, exist_ok=True)
            for name in range(FILES):
                lines = (f"{word} {part} {folder} {name} {line}\n" for line in range(30))
                (place / f"{name}.py").write_text("".join(lines))


def run(bench: Bench) -> None:
    original, clone = bench.scratch / "original", bench.scratch / "clone"
    bench.git(bench.scratch, "init", "--quiet", original)
    (original / ".autoforge.toml").write_text('[validation]\ncommands = ["true"]\n')
    for branch, word in [("main", "base"), ("old", "changed")]:
        bench.git(original, "switch", "--quiet", "--force-create", branch)
        write_all(original, word)
        bench.git(original, "add", ".")
        bench.git(original, "commit", "--quiet", "-m", f"Write the {word} files")
    agent = shlex.join(["sh", "-ec", REWRITE, str(AGENT)])
    bench.git(original, "config", "autoforge.agent.command", agent)
    bench.git(original, "config", "autoforge.agent.sandbox", "off")
    bench.git(original, "gc", "--quiet")

    def fresh_clone() -> None:
        shutil.rmtree(clone, ignore_errors=True)
        shutil.copytree(original / ".git", clone / ".git")

    findings = bench.scratch / "findings.md"
    findings.write_text("- The total goes negative.\n")
    parts = [f"--part=p{part}=p{part}/" for part in range(PARTS)]
    commands = {
        "replan": ["replan", "old", f"--findings={findings}", "--yes"],
        "split into 5": ["split", "old", f"--findings={findings}", *parts, "--yes"],
        "split --dry-run": ["split", "old", "--dry-run"],
    }
    jobs = [bench.job([bench.binary, *words], clone) for words in commands.values()]
    times = fastest(jobs, 5, fresh_clone)
    rows = [
        [name, duration(time), f"{time / times[0]:.2f}"]
        for name, time in zip(commands, times, strict=True)
    ]
    table(["command", "time", "against the replan"], rows)
