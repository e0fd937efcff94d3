"""Finding repeats: how the time of a verdict grows with the number of findings."""

import json
from collections.abc import Callable
from pathlib import Path

from measure import Bench, duration, fastest, table

ROUNDS = 5


def alike(round_: int, index: int) -> str:
    """Each resembles all those of the round before or after, but none lasts for three rounds."""
    if round_ == ROUNDS - 2:
        return f"A coupon of kind{index} may be spent twice when two carts share a session"
    return f"The result of step{index} is dropped without any check for an error"


def unrelated(round_: int, index: int) -> str:
    return " ".join(f"{word}{round_}x{index}" for word in ["cart", "tax", "stock", "rate", "sum"])


def run(bench: Bench) -> None:
    clone = bench.scratch / "clone"
    bench.git(bench.scratch, "init", "--quiet", clone)
    (clone / ".autoforge.toml").write_text('[validation]\ncommands = ["true"]\n')
    bench.git(clone, "add", ".")
    bench.git(clone, "commit", "--quiet", "-m", "Start")
    bench.git(clone, "switch", "--quiet", "-c", "old")
    bench.git(clone, "commit", "--quiet", "--allow-empty", "-m", "Add coupons")
    (bench.scratch / "coupons.md").write_text("# Coupons\n\nA coupon lowers the total.\n")
    rows = []
    for text, size in [(alike, 300), (unrelated, 200)]:
        few, many = fastest([verdict(bench, clone, text, n) for n in (size, size * 10)], rounds=7)
        counts = f"{size * ROUNDS:,} and {size * ROUNDS * 10:,}"
        rows.append([text.__name__, counts, duration(few), duration(many), f"{many / few:.1f}"])
    table(["findings in one file", "number", "few", "ten times as many", "ratio"], rows)


def verdict(
    bench: Bench, clone: Path, text: Callable[[int, int], str], size: int
) -> Callable[[], None]:
    """A dry run on five rounds of that size. No finding is in all of the last three, so the search
    for one cannot stop early."""
    findings = bench.scratch / f"{text.__name__}-{size}.md"
    with findings.open("w") as file:
        for round_ in range(1, ROUNDS + 1):
            file.write(f"## Round {round_}\n")
            file.writelines(f"- `src/cart.rs:{n + 1}` {text(round_, n)}\n" for n in range(size))
    issue = bench.scratch / "coupons.md"
    command: list[str | Path] = [bench.binary, "replan", "old", "--dry-run", "--json"]
    command += ["--issue", issue, "--findings", findings]
    found = json.loads(bench.output(command, clone))["verdict"]
    if found != "converging":
        raise SystemExit(f"the verdict on {findings.name} is {found}, not converging")
    return bench.job(command, clone)
