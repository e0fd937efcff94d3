"""How many of the leaks in leaks.txt `check` finds."""

import base64
import hashlib
import json
import random
import re
import string
from pathlib import Path

import fakes
from measure import Bench, table

SEEDS = 10
SYMBOLS = "!@#$%^&*()-_=+[]{}:,.<>?|~"
WORDS = "Harbor Kestrel Winter Marzipan Tbilisi Falcon Orchid Granite Lisbon Monsoon Pepper Voyager"


def run(bench: Bench) -> None:
    text = Path(__file__).with_suffix(".txt").read_text()
    parts = re.split(r"^== (.*)\n", text, flags=re.MULTILINE)[1:]
    leaks = dict(zip(parts[::2], parts[1::2], strict=True))
    repo = bench.scratch / "leaks"
    bench.git(bench.scratch, "init", "--quiet", repo)
    for seed in range(SEEDS):
        for path, template in leaks.items():
            file = repo / str(seed) / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(fill(template, random.Random(f"{seed}{path}")))
    bench.git(repo, "add", "--force", ".")
    bench.git(repo, "commit", "--quiet", "-m", "Leak")
    report = json.loads(bench.output([bench.binary, "check", "--json"], repo, ok=(0, 1)))
    found = {finding["path"] for finding in report["findings"]}

    rows = []
    for name, is_held_out in (("used to write the rules", False), ("held out", True)):
        paths = [path for path in leaks if held_out(path) == is_held_out]
        counts = [sum(f"{seed}/{path}" in found for path in paths) for seed in range(SEEDS)]
        rows.append([name, len(paths), f"{sum(counts) / SEEDS:.1f}", min(counts), max(counts)])
    table(["leaks", "count", f"found, mean of {SEEDS} seeds", "least", "most"], rows)


def held_out(path: str) -> bool:
    return hashlib.sha256(path.encode()).digest()[0] % 3 == 0


def fill(template: str, chance: random.Random) -> str:
    """Fills the fields, then encodes. A token with a checksum is filled as a whole."""
    text = re.sub(r"ghp_\S*?\{sum:github\}", lambda token: fakes.fill(token[0], chance), template)
    fields = r"\{(\w+(?=:\d)|uuid|newline):?(\d*)\}"
    text = re.sub(fields, lambda found: field(found, chance), text)
    return re.sub(
        "«(.*?)»", lambda plain: base64.b64encode(plain[1].encode()).decode(), text, flags=re.DOTALL
    )


def field(found: re.Match[str], chance: random.Random) -> str:
    match found[1]:
        case "pw":
            first = chance.choice(string.ascii_letters)
            rest = "".join(chance.choices(fakes.B62 + SYMBOLS, k=int(found[2]) - 1))
            return field(found, chance) if rest.isalnum() else first + rest
        case "human":
            word, joint = chance.choice(WORDS.split()), chance.choice(["", "", "@", "#", "_"])
            return f"{word}{joint}{chance.randrange(10, 2030)}{chance.choice('!$#*')}"
        case "word":
            return chance.choice(WORDS.split())
        case "lower":
            return "".join(chance.choices(string.ascii_lowercase, k=int(found[2])))
        case _:
            return fakes.fill(found[0], chance)
