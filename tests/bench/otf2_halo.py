"""Writes a synthetic halo exchange as an OTF2 archive, laid out as Score-P does.

The ranks form a torus. In each step a rank computes, exchanges messages with its four
neighbours and joins an all-reduce. As a program: otf2_halo.py FOLDER RANKS EVENTS
"""

import math
import random
import struct
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path

CHUNK_BYTES = 1 << 20
CHUNK_HEADER = struct.Struct("<BBQQ")
LITTLE_ENDIAN = 0x42
UNDEFINED = b"\xff"
TICKS_PER_SECOND = 2_500_000_000
FIRST_TICK = 10**13
STEP_TICKS = 150_000
EVENTS_PER_STEP = 42
NEIGHBOURS = range(4)
MESSAGE_BYTES = 8192
WORLD = 0

USER, MPI = 1, 4
REGIONS = {
    "step": USER,
    "compute": USER,
    "MPI_Irecv": MPI,
    "MPI_Isend": MPI,
    "MPI_Waitall": MPI,
    "MPI_Allreduce": MPI,
}
STRINGS = [*REGIONS, "", "node", "Master thread", "MPI_COMM_WORLD"]


def number(value: int) -> bytes:
    count = (value.bit_length() + 7) // 8
    return bytes([count]) + value.to_bytes(count, "little")


def string(text: str) -> bytes:
    return number(STRINGS.index(text))


def record(kind: int, *fields: bytes) -> bytes:
    body = b"".join(fields)
    if len(body) < 255:
        return bytes([kind, len(body)]) + body
    return struct.pack("<BBQ", kind, 255, len(body)) + body


def write_chunks(path: Path, pieces: Iterable[bytes], events_each: int = 0) -> None:
    """No piece is split between two chunks."""

    def chunk() -> bytes:
        last_event = events + len(held) * events_each
        header = CHUNK_HEADER.pack(3, LITTLE_ENDIAN, events + 1, last_event)
        return header + b"".join(held)

    room = CHUNK_BYTES - CHUNK_HEADER.size - 2
    held: list[bytes] = []
    events = used = 0
    with path.open("wb") as out:
        for piece in pieces:
            if used + len(piece) > room:
                out.write(chunk().ljust(CHUNK_BYTES, b"\0"))
                events += len(held) * events_each
                held, used = [], 0
            held.append(piece)
            used += len(piece)
        out.write(chunk() + b"\x02\x01")


def step_records(neighbours: list[int]) -> list[bytes]:
    """What is written at each tick of a step."""

    def enter(name: str) -> bytes:
        return b"\x0c" + string(name)

    def leave(name: str) -> bytes:
        return b"\x0d" + string(name)

    def message(side: int, tag: int, request: int) -> bytes:
        fields = [neighbours[side], WORLD, tag, MESSAGE_BYTES, request]
        return b"".join(map(number, fields))

    records = [enter("step"), enter("compute"), leave("compute")]
    for side in NEIGHBOURS:
        posted = b"\x11" + number(1 + side)
        records += [enter("MPI_Irecv"), posted, leave("MPI_Irecv")]
    for side in NEIGHBOURS:
        sent = record(15, message(side, tag=side, request=5 + side))
        records += [enter("MPI_Isend"), sent, leave("MPI_Isend")]
    records.append(enter("MPI_Waitall"))
    for side in NEIGHBOURS:
        received = record(19, message(side, tag=side ^ 1, request=1 + side))
        records += [received, b"\x10" + number(5 + side)]
    allreduce = record(23, b"\x0b", number(WORLD), UNDEFINED, number(8), number(8))
    return [
        *records,
        leave("MPI_Waitall"),
        enter("MPI_Allreduce") + record(22),
        allreduce,
        leave("MPI_Allreduce"),
        leave("step"),
    ]


def step_ticks(chance: random.Random) -> list[int]:
    """Each of its three phases ends before any rank's next one begins."""

    def gaps(count: int) -> list[int]:
        return [chance.randrange(200, 1000) for _ in range(count)]

    computing = chance.randrange(50_000, 80_000)
    sending = accumulate([*gaps(2), computing, *gaps(25)])
    waiting = accumulate(gaps(10), initial=110_000)
    reducing = accumulate(gaps(3), initial=140_000)
    return [*sending, *list(waiting)[1:], *list(reducing)[1:]]


@dataclass(frozen=True)
class Halo:
    ranks: int
    steps: int

    def neighbours(self, rank: int) -> list[int]:
        row = math.isqrt(self.ranks)
        return [(rank + distance) % self.ranks for distance in (-1, 1, -row, row)]

    def events(self, rank: int, timings: list[list[int]]) -> Iterator[bytes]:
        records = step_records(self.neighbours(rank))
        layout = struct.Struct("<" + "".join(f"BQ{len(one)}s" for one in records))
        values = list(chain.from_iterable((5, 0, one) for one in records))
        chance = random.Random(rank)
        for step in range(self.steps):
            start = FIRST_TICK + step * STEP_TICKS - clock_offset(rank)
            values[1::3] = [start + tick for tick in chance.choice(timings)]
            yield layout.pack(*values)

    def local_definitions(self, rank: int) -> Iterator[bytes]:
        ids = map(number, range(len(REGIONS)))
        yield record(5, b"\x03", number(len(REGIONS)), b"\0", *ids)
        for drift, step in enumerate([0, self.steps]):
            tick = struct.pack("<Q", FIRST_TICK + step * STEP_TICKS)
            yield record(6, tick, number(clock_offset(rank) + 50 * drift), bytes(8))

    def definitions(self) -> Iterator[bytes]:
        clock = [TICKS_PER_SECOND, FIRST_TICK, self.steps * STEP_TICKS]
        yield record(5, *map(number, clock))
        for text in STRINGS:
            yield record(10, string(text), text.encode(), b"\0")
        yield record(12, number(0), string("node"), string("node"), UNDEFINED)
        ranks = [number(rank) for rank in range(self.ranks)]
        for rank in ranks:
            yield record(13, rank, string(""), b"\x01", number(0))
        events = number(self.steps * EVENTS_PER_STEP)
        for rank in ranks:
            yield record(14, rank, string("Master thread"), b"\x01", events, rank)
        for text, paradigm in REGIONS.items():
            name, no_source = string(text), UNDEFINED + bytes(2)
            role = bytes([1, paradigm, 0])
            yield record(15, name, name, string(""), b"\x01", no_source, name, role)
        for group, kind in enumerate([4, 5]):
            members = [number(self.ranks), *ranks]
            meaning = bytes([kind, MPI, 0])
            yield record(18, number(group), string(""), b"\0", *members, meaning)
        yield record(22, number(WORLD), string("MPI_COMM_WORLD"), number(1), UNDEFINED)

    def anchor(self) -> bytes:
        versions = bytes([3, 2, 2, 3, 0])
        definitions = sum(1 for _ in self.definitions())
        storage = struct.pack("<QQBB", CHUNK_BYTES, CHUNK_BYTES, 1, 1)
        counts = struct.pack("<QQ", self.ranks, definitions)
        no_texts_or_properties = bytes(3 + 4)
        trace_id_and_no_extras = struct.pack("<QII", 1, 0, 0)
        start = bytes([3, LITTLE_ENDIAN]) + b"OTF2\0" + versions + storage + counts
        return start + no_texts_or_properties + trace_id_and_no_extras + b"\x02\x01"


def clock_offset(rank: int) -> int:
    return 1_000_000 * (rank % 16)


def write(folder: Path, ranks: int, events: int) -> None:
    halo = Halo(ranks, math.ceil(events / ranks / EVENTS_PER_STEP))
    locations = folder / "traces"
    locations.mkdir(parents=True)
    (folder / "traces.otf2").write_bytes(halo.anchor())
    write_chunks(folder / "traces.def", halo.definitions())
    chance = random.Random(1)
    timings = [step_ticks(chance) for _ in range(8192)]
    for rank in range(ranks):
        write_chunks(locations / f"{rank}.def", halo.local_definitions(rank))
        steps = halo.events(rank, timings)
        write_chunks(locations / f"{rank}.evt", steps, EVENTS_PER_STEP)


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
