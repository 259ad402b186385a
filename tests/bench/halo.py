"""A seeded halo exchange, written as Extrae would trace it."""

import math
import random
from pathlib import Path

BYTES_PER_RANK_AND_STEP = 2100
STEPS_PER_REDUCTION = 4
POINT_TO_POINT, COLLECTIVE, OTHER = 50000001, 50000002, 50000003
RUNNING, WAITING, SENDING, RECEIVING, GROUP, OTHERS = 1, 8, 10, 11, 13, 15
PROCESS_ID = ":40000036:"

LABELS = """STATES
1 Running
8 Wait/WaitAll
10 Immediate Send
11 Immediate Receive
13 Group Communication
15 Others

EVENT_TYPE
9 50000001 MPI Point-to-point
VALUES
0 Outside MPI
3 MPI_Isend
4 MPI_Irecv
6 MPI_Waitall

EVENT_TYPE
9 50000002 MPI Collective Comm
VALUES
0 Outside MPI
10 MPI_Allreduce

EVENT_TYPE
9 50000003 MPI Other
VALUES
0 Outside MPI
19 MPI_Comm_rank
31 MPI_Init
32 MPI_Finalize

EVENT_TYPE
1 50100001 Send Size in MPI Global OP
1 50100002 Recv Size in MPI Global OP
1 50100004 Communicator in MPI Global OP

EVENT_TYPE
6 40000001 Application
6 40000036 Process IDentifier

EVENT_TYPE
7 42000050 PAPI_TOT_INS [Instr completed]
7 42000059 PAPI_TOT_CYC [Total cycles]
"""

Record = tuple[int, str]


class Rank:
    """One rank's clock, which appends records as it advances."""

    def __init__(self, number: int, records: list[Record], noise: random.Random):
        self.place = f"{number}:1:{number}:1"
        self.now = 0
        self.records = records
        self.noise = noise
        self.counters = ":42000050:0:42000059:0"

    def event(self, pairs: str) -> None:
        line = f"2:{self.place}:{self.now}:{pairs}{self.counters}\n"
        self.records.append((self.now, line))

    def spend(self, state: int, length: int, opening: str) -> None:
        end = self.now + length
        self.records.append((self.now, f"1:{self.place}:{self.now}:{end}:{state}\n"))
        self.event(opening)
        cycles = int(length * (2.0 + self.noise.random()))
        instructions = int(cycles * (0.5 + self.noise.random()))
        self.counters = f":42000050:{instructions}:42000059:{cycles}"
        self.now = end

    def about(self, length: int) -> int:
        return int(length * (0.8 + 0.4 * self.noise.random()))

    def post(self, state: int, call: int) -> tuple[int, int]:
        """Starts a transfer, and returns the call's span."""
        start = self.now
        self.spend(state, self.about(1200), f"{POINT_TO_POINT}:{call}")
        end = self.now
        self.spend(RUNNING, self.about(600), f"{POINT_TO_POINT}:0")
        return start, end


def exchange(ranks: list[Rank], records: list[Record]) -> None:
    count = len(ranks)
    offsets = [1, -1, math.isqrt(count), -math.isqrt(count)]
    receives = [[rank.post(RECEIVING, 4) for _ in offsets] for rank in ranks]
    sends = [[rank.post(SENDING, 3) for _ in offsets] for rank in ranks]
    for index, rank in enumerate(ranks):
        senders = [(index - offset) % count for offset in offsets]
        arrival = max(sends[sender][tag][1] for tag, sender in enumerate(senders))
        wait = max(arrival - rank.now, 0) + rank.about(20_000)
        rank.spend(WAITING, wait, f"{POINT_TO_POINT}:6")
        for tag, sender in enumerate(senders):
            start, end = sends[sender][tag]
            sent = f"{ranks[sender].place}:{start}:{end}"
            received = f"{rank.place}:{receives[index][tag][0]}:{rank.now}"
            records.append((end, f"3:{sent}:{received}:1024:{tag}\n"))
        rank.spend(RUNNING, rank.about(3_000_000), f"{POINT_TO_POINT}:0")


def together(ranks: list[Rank], state: int, kind: int, call: str) -> None:
    last = max(rank.now for rank in ranks)
    for rank in ranks:
        rank.spend(state, last - rank.now + rank.about(30_000), f"{kind}:{call}")
        rank.spend(RUNNING, rank.about(10_000), f"{kind}:0")


def write(path: Path, rank_count: int, size: float) -> None:
    """Writes about `size` bytes, and the .pcf beside them."""
    noise = random.Random(rank_count)
    records: list[Record] = []
    numbers = range(1, rank_count + 1)
    ranks = [Rank(number, records, noise) for number in numbers]
    for rank in ranks:
        rank.spend(RUNNING, rank.about(1_000_000), f"40000001:1{PROCESS_ID}1")
    together(ranks, OTHERS, OTHER, "31")
    for step in range(max(1, round(size / rank_count / BYTES_PER_RANK_AND_STEP))):
        exchange(ranks, records)
        if step % STEPS_PER_REDUCTION == 0:
            together(ranks, GROUP, COLLECTIVE, "10:50100001:8:50100002:8:50100004:1")
    together(ranks, OTHERS, OTHER, "32")
    for rank in ranks:
        rank.event("40000001:0")
    records.sort(key=lambda record: record[0])
    tasks = ",".join(["1:1"] * rank_count)
    with path.open("w") as out:
        out.write(f"#Paraver (01/01/2025 at 00:00):{records[-1][0]}_ns:")
        out.write(f"1({rank_count}):1:{rank_count}({tasks}),1\n")
        out.write(f"c:1:1:{rank_count}:{':'.join(map(str, numbers))}\n")
        out.writelines(line for _, line in records)
    path.with_suffix(".pcf").write_text(LABELS)
