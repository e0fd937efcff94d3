"""What the benchmarks share. A part is a file here with `def run(bench: Bench) -> None`."""

import os
import re
import subprocess
import time
import zlib
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Bench:
    binary: Path
    """The program under test."""
    history: Path
    """A real repository, to be read only."""
    scratch: Path
    """An empty folder that is removed afterwards."""
    clones: Path | None = None
    """The repositories of real review histories, to be read only."""

    def __post_init__(self) -> None:
        (self.scratch / "home").mkdir()
        identity = "[user]\nname = Bench\nemail = bench@example.com\n"
        settings = "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        (self.scratch / "home" / ".gitconfig").write_text(identity + settings)

    @property
    def env(self) -> dict[str, str]:
        """Has the program and the scratch `bin` first on PATH, and none of the user's settings."""
        path = os.pathsep.join(
            map(str, [self.binary.parent, self.scratch / "bin", os.environ["PATH"]])
        )
        return {"PATH": path, "HOME": str(self.scratch / "home"), "LANG": "C.UTF-8"}

    def output(
        self, command: Command, cwd: Path, stdin: bytes = b"", ok: Container[int] = (0,)
    ) -> str:
        """Runs a command, which must exit with a status in `ok`, and returns its stdout."""
        done = subprocess.run(
            command, cwd=cwd, env=self.env, input=stdin, capture_output=True, check=False
        )
        if done.returncode not in ok:
            said = done.stderr.decode(errors="replace")
            raise SystemExit(f"{command} exited with {done.returncode}:\n{said}")
        return done.stdout.decode(errors="replace")

    def git(self, cwd: Path, *args: str | Path, stdin: bytes = b"") -> str:
        return self.output(["git", *args], cwd, stdin).strip()

    def clone(self, name: str = "clone") -> Path:
        """A copy of the history that may be changed, with no remote and HEAD on `main`."""
        clone = self.scratch / name
        head = self.git(self.history, "rev-parse", "HEAD")
        self.git(self.scratch, "init", "--quiet", name)
        objects, tip = clone / ".git" / "objects", f"{head}\n".encode()
        packing = ["pack-objects", "--revs", "--delta-base-offset", "--missing=allow-any"]
        source = self.git(
            self.history, "rev-parse", "--path-format=absolute", "--git-path", "objects"
        )
        (objects / "info" / "alternates").write_text(source)
        self.git(clone, *packing, objects / "pack" / "pack", stdin=tip)
        (objects / "info" / "alternates").unlink()
        # Archived histories can lack their largest blobs, at which `git log -p` would stop.
        listing = self.git(clone, "rev-list", "--objects", "--quiet", "--missing=print", head)
        for blob in listing.replace("?", "").split():
            print(f"The history lacks the blob {blob}; an empty one replaces it.\n")
            (objects / blob[:2]).mkdir(exist_ok=True)
            (objects / blob[:2] / blob[2:]).write_bytes(zlib.compress(b"blob 0\0"))
        self.git(clone, "reset", "--quiet", "--hard", head)
        return clone

    def job(
        self, command: Command, cwd: Path, stdin: bytes = b"", ok: Container[int] = (0,)
    ) -> Callable[[], None]:
        """A command to be timed. Its output is thrown away, but its exit status is checked."""
        env, null = self.env, subprocess.DEVNULL

        def once() -> None:
            done = subprocess.run(
                command, cwd=cwd, env=env, input=stdin, stdout=null, stderr=null, check=False
            )
            if done.returncode not in ok:
                raise SystemExit(f"{command} exited with {done.returncode}")

        return once


def fastest(
    jobs: Sequence[Callable[[], object]], rounds: int, prepare: Callable[[], None] = lambda: None
) -> list[float]:
    """Each job's least time in seconds. They take turns, so that other load falls on all alike."""
    least = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            prepare()
            start = time.perf_counter()
            job()
            least[index] = min(least[index], time.perf_counter() - start)
    return least


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints a Markdown table."""
    for row in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(str(cell) for cell in row) + " |")
    print(flush=True)


def peak_mib(bench: Bench, command: Command, cwd: Path) -> tuple[str, str]:
    """Peak heap and peak resident memory of a command with its children, sampled each millisecond.

    The heap is all anonymous memory. Resident memory also has the pack files that are mapped.
    """
    if not Path("/proc/self/status").exists():
        return "needs Linux", "needs Linux"
    null = subprocess.DEVNULL
    heap = resident = 0
    with subprocess.Popen(command, cwd=cwd, env=bench.env, stdout=null, stderr=null) as child:
        while child.poll() is None:
            status = family_status(str(child.pid))
            heap = max(heap, sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status))))
            resident = max(resident, sum(map(int, re.findall(r"VmRSS:\s*(\d+)", status))))
            time.sleep(0.001)
    return f"{heap / 1024:.0f}", f"{resident / 1024:.0f}"


def family_status(pid: str) -> str:
    process = Path("/proc", pid)
    try:
        lists = [path.read_text() for path in process.glob("task/*/children")]
        children = " ".join(lists).split()
        return (process / "status").read_text() + "".join(map(family_status, children))
    except OSError:
        return ""  # It has just ended.
