"""Times a command, and formats the table."""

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


def warm(path: Path) -> Path:
    """Reads a file into the page cache, so that no tool pays for coming first."""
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
