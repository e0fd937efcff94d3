"""`check` on files far larger than the memory it may use, each with a credential at its very end."""

import base64
import json
import random

from fakes import credentials
from measure import Bench, duration, fastest, peak_mib, table

MIB = 1 << 20


def run(bench: Bench) -> None:
    noise = random.Random(1).randbytes(MIB // 4 * 3)
    cases = {
        "500 MiB of lines": (
            b"let token = next_key(); // a line of 64 bytes".ljust(63) + b"\n",
            500,
        ),
        "one line of 50 MiB": (base64.b64encode(noise), 50),
        "one line of 50 MiB, all near misses": (b"sk-key=eyJ://ghp", 50),
    }
    rows = []
    for index, (name, (piece, size)) in enumerate(cases.items()):
        repo = bench.scratch / str(index)
        bench.git(bench.scratch, "init", "--quiet", repo)
        with (repo / "large").open("wb") as file:
            for _ in range(size):
                file.write(piece * (MIB // len(piece)))
            file.write(b" " + credentials(1)["github-pat"].encode())
        bench.git(repo, "add", ".")
        bench.git(repo, "commit", "--quiet", "-m", "Add")
        (repo / "large").unlink()
        for storage in ("loose", "packed"):
            check = [str(bench.binary), "check", "--json"]
            found = len(json.loads(bench.output(check, repo, ok=(0, 1)))["findings"])
            [time] = fastest([bench.job(check, repo, ok=(0, 1))], 1)
            rows.append([name, storage, found, duration(time), *peak_mib(bench, check, repo)])
            bench.git(repo, "repack", "-adq")
    table(["file", "stored", "findings", "time", "peak heap, MiB", "peak resident, MiB"], rows)
