"""A seeded halo exchange."""

import math
from collections.abc import Sequence
from pathlib import Path

from extrae import POINT_TO_POINT, RECEIVING, SENDING, WAITING, Thread, Trace

BYTES_PER_RANK_AND_STEP = 2100
STEPS_PER_REDUCTION = 4


def post(rank: Thread, state: int, call: int) -> tuple[int, int]:
    """Starts a transfer, and returns the call's span."""
    start = rank.now
    rank.spend(state, rank.about(1200), f"{POINT_TO_POINT}:{call}")
    end = rank.now
    rank.compute(600, f"{POINT_TO_POINT}:0")
    return start, end


def exchange(trace: Trace, offsets: Sequence[int]) -> None:
    """Each rank sends to the ranks that far from it, and then computes."""
    ranks = trace.ranks
    receives = [[post(rank, RECEIVING, 4) for _ in offsets] for rank in ranks]
    sends = [[post(rank, SENDING, 3) for _ in offsets] for rank in ranks]
    for index, rank in enumerate(ranks):
        senders = [(index - offset) % len(ranks) for offset in offsets]
        arrival = max(sends[sender][tag][1] for tag, sender in enumerate(senders))
        wait = max(arrival - rank.now, 0) + rank.about(20_000)
        rank.spend(WAITING, wait, f"{POINT_TO_POINT}:6")
        for tag, sender in enumerate(senders):
            start, end = sends[sender][tag]
            sent = f"{ranks[sender].place}:{start}:{end}"
            received = f"{rank.place}:{receives[index][tag][0]}:{rank.now}"
            trace.add(end, f"3:{sent}:{received}:1024:{tag}\n")
        rank.compute(3_000_000, f"{POINT_TO_POINT}:0")


def write(path: Path, rank_count: int, size: float) -> None:
    """Writes about `size` bytes, and the .pcf beside them."""
    trace = Trace(rank_count)
    width = math.isqrt(rank_count)
    for step in range(max(1, round(size / rank_count / BYTES_PER_RANK_AND_STEP))):
        exchange(trace, [1, -1, width, -width])
        if step % STEPS_PER_REDUCTION == 0:
            trace.reduce()
    trace.write(path)
