"""Times a command, and formats the table."""

import contextlib
import os
import platform
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HEADING = (
    "| Work | Wall | CPU | Peak memory | Target | Met |\n|---|--:|--:|--:|---|---|"
)


class CommandError(Exception):
    """A measured command did not do its work, so its time means nothing."""


@dataclass(frozen=True, order=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


@dataclass(frozen=True)
class Row:
    work: str
    cost: Cost | None = None
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        figures = ["", "", ""]
        if cost := self.cost:
            figures = [
                f"{cost.wall_s:.2f} s",
                f"{cost.cpu_s:.2f} s",
                f"{cost.peak_mb:.0f} MB",
            ]
        met = {None: "", True: "yes", False: "**no**"}[self.met]
        return f"| {' | '.join([self.work, *figures, self.target, met])} |"


def run(command: Sequence[str | Path], statuses: Sequence[int] = (0,)) -> Cost:
    with tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=messages,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            messages.seek(0)
            last = "".join(messages.read().strip().splitlines()[-1:])
            program = Path(command[0]).name
            raise CommandError(f"{program} exited with {process.returncode}: {last}")
    peak_bytes = usage.ru_maxrss * (1 if platform.system() == "Darwin" else 1024)
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def serial_seconds(command: Sequence[str | Path], workers: int) -> float:
    """For how long at most one thread of a command can run, however many it has."""
    environment = os.environ | {
        "RAYON_NUM_THREADS": str(workers),
        "TOKIO_WORKER_THREADS": str(workers),
    }
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet)
    serial_s, before = 0.0, time.perf_counter()
    while process.poll() is None:
        runnable = 0
        with contextlib.suppress(OSError):
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                runnable += (thread / "stat").read_text().rpartition(") ")[2][0] == "R"
        time.sleep(0.005)
        now = time.perf_counter()
        serial_s += (now - before) * (runnable <= 1)
        before = now
    if process.returncode:
        raise CommandError(f"{Path(command[0]).name} exited with {process.returncode}")
    return serial_s


def warm(path: Path) -> Path:
    """Reads a file or folder into the page cache, so that no tool pays to be first."""
    if path.is_dir():
        for inner in path.iterdir():
            warm(inner)
        return path
    buffer = bytearray(1 << 20)
    with path.open("rb", buffering=0) as content:
        os.fsync(content.fileno())
        while content.readinto(buffer):
            pass
    return path


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.split(": ")[1] for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{os.cpu_count()} cores of {next(models, platform.machine())}, "
        f"{memory / 1e9:.0f} GB of memory, {platform.system()}"
    )
