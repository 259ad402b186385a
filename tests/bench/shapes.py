"""Seeded traces of the shapes that real programs have.

Each function writes about `size` bytes. As a program: shapes.py SHAPE MEGABYTES PATH
"""

import itertools
import random
import sys
from collections.abc import Callable
from pathlib import Path

import halo
import otf2_halo
from extrae import FORK_JOIN, IO, Thread, Trace, event_labels

PHASE, POSIX, FILE = 1000, 40000004, 40000059
PARALLEL, OUTLINED, FUNCTION = 60000001, 60000018, 60000019
CUDA_CALL, KERNEL, CORRELATION = 63000000, 63000006, 9200
BYTES_PER_OTF2_EVENT = 14


def numbered(stem: str, count: int) -> dict[int, str]:
    return {number: f"{stem}_{number}" for number in range(1, count + 1)}


def alltoall(path: Path, size: float) -> None:
    """256 ranks send to all others in turn."""
    trace = Trace(256)
    offsets = itertools.cycle(range(1, 256))
    while trace.size < size:
        halo.exchange(trace, list(itertools.islice(offsets, 5)))
    trace.write(path)


def phases(path: Path, size: float) -> None:
    """A user event with 2,000 named values per MB."""
    trace = Trace(4)
    names = numbered("phase", max(1, int(size / 500)))
    values = itertools.cycle(names)
    while trace.size < size:
        for value in itertools.islice(values, 10):
            for rank in trace.ranks:
                rank.compute(20_000, f"{PHASE}:{value}")
        trace.reduce()
    trace.name(PHASE, "Phase", names)
    trace.write(path)


def functions(path: Path, size: float) -> None:
    """No user function is called twice."""
    trace = Trace(4)
    count = 0
    while trace.size < size:
        for rank in trace.ranks * 100:
            count += 1
            rank.compute(2000, f"{FUNCTION}:{count}")
            rank.compute(200, f"{FUNCTION}:0")
        trace.reduce()
    trace.name(FUNCTION, "User function", numbered("function", count))
    trace.write(path)


def calltree(path: Path, size: float) -> None:
    """200 user functions call each other 24 deep, on paths that hardly repeat."""
    trace = Trace(4)
    names = numbered("function", 200)

    def call(rank: Thread, depth: int) -> None:
        rank.compute(1000, f"{FUNCTION}:{trace.noise.randint(1, len(names))}")
        if depth < 24:
            call(rank, depth + 1)
            if trace.noise.random() < 0.15:
                call(rank, depth + 1)
        rank.compute(1000, f"{FUNCTION}:0")

    while trace.size < size:
        for rank in trace.ranks:
            call(rank, 1)
        trace.reduce()
    trace.name(FUNCTION, "User function", names)
    trace.write(path)


def posix(path: Path, size: float) -> None:
    """Each rank reads and writes a file of its own, in small pieces."""
    trace = Trace(16)
    descriptor = "40000010:3:40000013:1"
    for number, rank in enumerate(trace.ranks, 1):
        rank.spend(IO, rank.about(600), f"{POSIX}:11:{descriptor}:{FILE}:{number}")
        rank.compute(5000, f"{POSIX}:0")
    while trace.size < size:
        for rank in trace.ranks * 50:
            request = f"{trace.noise.randint(1, 2)}:40000011:{rank.about(512)}"
            rank.spend(IO, rank.about(600), f"{POSIX}:{request}:{descriptor}")
            rank.compute(5000, f"{POSIX}:0")
        trace.reduce()
    trace.name(POSIX, "I/O calls", {1: "read()", 2: "write()", 11: "open()"})
    trace.name(FILE, "Filename", numbered("out", len(trace.ranks)))
    trace.write(path)


def parallel_regions(trace: Trace, count: int) -> None:
    for function, team in itertools.product(range(1, count + 1), trace.teams):
        first = team[0]
        first.spend(FORK_JOIN, first.about(300), f"{PARALLEL}:3")
        fork = first.now
        for thread in team:
            thread.now = fork
            thread.compute(10_000, f"{OUTLINED}:{function}")
        for worker in team[1:]:
            worker.event(f"{OUTLINED}:0")
        join = max(thread.now for thread in team) + first.about(300)
        first.spend(FORK_JOIN, join - first.now, f"{OUTLINED}:0")
        first.compute(2000, f"{PARALLEL}:0")


def write_hybrid(trace: Trace, path: Path) -> None:
    trace.name(PARALLEL, "Parallel (OMP)", {3: "REGION (open)"})
    trace.name(OUTLINED, "Executed OpenMP parallel function", numbered("loop", 20))
    trace.write(path)


def hybrid(path: Path, size: float) -> None:
    """4 ranks of 4 threads, with short parallel regions."""
    trace = Trace(4, threads=4)
    while trace.size < size:
        parallel_regions(trace, 20)
        halo.exchange(trace, [1, -1])
        trace.reduce()
    write_hybrid(trace, path)


def threads(path: Path, size: float) -> None:
    """2,000 threads per MB."""
    trace = Trace(max(2, round(size / 25_000)), threads=50)
    parallel_regions(trace, 3)
    trace.reduce()
    write_hybrid(trace, path)


def gpu(path: Path, size: float) -> None:
    """A host launches short kernels, in the form of nsys2prv."""
    noise = random.Random(1)
    kernels = numbered("kernel", 50)
    host, stream = "0:1:1:1", "0:1:1:2"
    lines: list[str] = []
    now = written = launches = 0
    while written < size:
        launches += 1
        kernel = launches % len(kernels) + 1
        steps = [noise.randint(1000, 4000) for _ in range(4)]
        _, launch, done, start, now = itertools.accumulate(steps, initial=now)
        link = f"{CORRELATION}:{launches}"
        lines.append(
            f"2:{host}:{launch}:{CUDA_CALL}:1:{link}\n"
            f"3:{host}:{launch}:{launch}:{stream}:{start}:{start}:0:55001\n"
            f"2:{host}:{done}:{CUDA_CALL}:0:{CORRELATION}:0\n"
            f"2:{stream}:{start}:{KERNEL}:{kernel}:{link}\n"
            f"2:{stream}:{now}:{KERNEL}:0:{CORRELATION}:0\n"
        )
        written += len(lines[-1])
    header = f"#Paraver (01/01/2025 at 00:00):{now}_ns:0:1:1:(2:1)\n"
    path.write_text(header + "".join(lines))
    path.with_suffix(".pcf").write_text(
        event_labels(CUDA_CALL, "CUDA library call", {1: "cudaLaunchKernel"})
        + event_labels(KERNEL, "CUDA kernel", kernels)
    )
    rows = "LEVEL THREAD SIZE 2\nTHREAD 1.1.1\nCUDA-D0.S1\n"
    path.with_suffix(".row").write_text(rows)


def projections(folder: Path, size: float) -> None:
    """Charm++: on each of 16 PEs an entry method sends to the next, in a ring."""
    noise = random.Random(1)
    count, period_us = 16, 100
    steps = max(1, int(size / count / 115))
    folder.mkdir()
    (folder / "ring.sts").write_text(
        f'PROJECTIONS_ID \nVERSION 11.0\nMACHINE "netlrts"\nPROCESSORS {count}\n'
        'TOTAL_CHARES 1\nTOTAL_EPS 1\nCHARE 0 "Cell" 1\n'
        'ENTRY CHARE 0 "step()" 0 0\nMESSAGE 0 0\nEND\n'
    )
    for pe in range(count):
        source = (pe - 1) % count
        with (folder / f"ring.{pe}.log").open("w") as log:
            log.write(f"PROJECTIONS-RECORD {5 * steps + 2}\n6 0\n")
            for step in range(steps):
                start = step * period_us
                end = start + noise.randint(60, 90)
                log.write(
                    f"2 4 0 {start} {step - 1} {source} 64 0 {pe} 0\n"
                    f"1 4 0 {end - 5} {step} {pe} 64 1\n"
                    f"3 4 0 {end} {step - 1} {source} 64 0\n"
                    f"14 {end} {pe}\n15 {start + period_us} {pe}\n"
                )
            log.write(f"7 {steps * period_us}\n")


SHAPES: dict[str, Callable[[Path, float], None]] = {
    "halo.prv": lambda path, size: halo.write(path, 16, size),
    "alltoall.prv": alltoall,
    "gpu.prv": gpu,
    "posix.prv": posix,
    "hybrid.prv": hybrid,
    "threads.prv": threads,
    "calltree.prv": calltree,
    "phases.prv": phases,
    "functions.prv": functions,
    "projections": projections,
    "otf2": lambda path, size: otf2_halo.write(
        path, 16, int(size / BYTES_PER_OTF2_EVENT)
    ),
}

if __name__ == "__main__":
    shape, megabytes, target = sys.argv[1:]
    SHAPES[shape](Path(target), float(megabytes) * 1e6)
