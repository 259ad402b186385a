"""Times the pictures that the explorer asks `poplake view` for."""

import json
import os
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# What the page asks for in a window of 1,440 by 1,300 pixels or so.
SIZE = "width=1200&lanes=128"
ZOOM = 2
ZOOMS = 14
# The first is what the page opens with.
COLOURINGS = ("state", "call", "region", "phase", "duration", "ipc", "ideal")
OVERLAYS = "messages,critical-path,iterations"


@dataclass(frozen=True)
class Visit:
    first_s: float
    slowest_colouring_s: float
    slowest_step_s: float
    peak_mb: float


def windows(duration_ns: int) -> Iterator[tuple[int, int]]:
    """Zooms in on the middle of the run, and pans once at each level."""
    middle, length = duration_ns // 2, duration_ns
    for _ in range(ZOOMS):
        length = max(1, length // ZOOM)
        yield middle - length, middle
        yield middle, middle + length


def visit(poplake: Path, lake: Path) -> Visit:
    """The first picture includes starting the program."""
    listing = subprocess.check_output(
        [poplake, "runs", "--format=json", "--lake", lake]
    )
    duration_ns = json.loads(listing)[0]["duration_ns"]
    started = time.perf_counter()
    server = subprocess.Popen(
        [poplake, "view", "--lake", lake], stdout=subprocess.PIPE, text=True
    )
    assert server.stdout
    origin = "/".join(server.stdout.readline().split()[-1].split("/")[:3])

    def picture_s(query: str) -> float:
        asked = time.perf_counter()
        url = f"{origin}/api/timeline?{SIZE}{query}"
        with urllib.request.urlopen(url) as answer:
            answer.read()
        return time.perf_counter() - asked

    def steps_s(query: str) -> list[float]:
        return [
            picture_s(f"{query}&from={start}ns&to={end}ns")
            for start, end in windows(duration_ns)
        ]

    try:
        picture_s("")
        first_s = time.perf_counter() - started
        all_steps_s = steps_s(f"&show={OVERLAYS}")
        colourings_s = []
        for colouring in COLOURINGS:
            colourings_s.append(picture_s(f"&colour={colouring}"))
            all_steps_s += steps_s(f"&colour={colouring}")
    finally:
        server.terminate()
    _, _, usage = os.wait4(server.pid, 0)
    peak_mb = usage.ru_maxrss * 1024 / 1e6
    return Visit(first_s, max(colourings_s), max(all_steps_s), peak_mb)
