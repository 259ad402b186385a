"""Writes made-up programs as Extrae would trace them."""

import random
from pathlib import Path

POINT_TO_POINT, COLLECTIVE, OTHER = 50000001, 50000002, 50000003
RUNNING, FORK_JOIN, WAITING, SENDING, RECEIVING = 1, 7, 8, 10, 11
IO, GROUP, OTHERS = 12, 13, 15
PROCESS_ID = ":40000036:"

LABELS = """STATES
1 Running
7 Scheduling and Fork/Join
8 Wait/WaitAll
10 Immediate Send
11 Immediate Receive
12 I/O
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


class Trace:
    """An MPI program, from its start to `write`."""

    def __init__(self, rank_count: int, threads: int = 1):
        self.noise = random.Random(rank_count)
        self.records: list[tuple[int, str]] = []
        self.size = 0
        self.labels = [LABELS]
        self.teams = [
            [Thread(self, task, number, threads) for number in range(1, threads + 1)]
            for task in range(1, rank_count + 1)
        ]
        self.ranks = [team[0] for team in self.teams]
        for rank in self.ranks:
            rank.compute(1_000_000, f"40000001:1{PROCESS_ID}1")
        self.together(OTHERS, OTHER, "31")

    def add(self, time: int, line: str) -> None:
        self.records.append((time, line))
        self.size += len(line)

    def name(self, kind: int, label: str, values: dict[int, str]) -> None:
        self.labels.append(event_labels(kind, label, values))

    def together(self, state: int, kind: int, call: str) -> None:
        last = max(rank.now for rank in self.ranks)
        for rank in self.ranks:
            rank.spend(state, last - rank.now + rank.about(30_000), f"{kind}:{call}")
            rank.compute(10_000, f"{kind}:0")

    def reduce(self) -> None:
        self.together(GROUP, COLLECTIVE, "10:50100001:8:50100002:8:50100004:1")

    def write(self, path: Path) -> None:
        """Ends the program, and writes the .prv with the .pcf beside it."""
        self.together(OTHERS, OTHER, "32")
        for rank in self.ranks:
            rank.event("40000001:0")
        self.records.sort(key=lambda record: record[0])
        count, threads = len(self.teams), len(self.teams[0])
        tasks = ",".join([f"{threads}:1"] * count)
        members = ":".join(str(task) for task in range(1, count + 1))
        with path.open("w") as out:
            out.write(f"#Paraver (01/01/2025 at 00:00):{self.records[-1][0]}_ns:")
            out.write(f"1({count * threads}):1:{count}({tasks}),1\n")
            out.write(f"c:1:1:{count}:{members}\n")
            out.writelines(line for _, line in self.records)
        path.with_suffix(".pcf").write_text("\n".join(self.labels))


class Thread:
    """One thread's clock, which adds records as it advances."""

    def __init__(self, trace: Trace, task: int, number: int, team_size: int):
        self.trace = trace
        self.place = f"{(task - 1) * team_size + number}:1:{task}:{number}"
        self.now = 0
        self.counters = ":42000050:0:42000059:0"

    def about(self, length: int) -> int:
        return int(length * (0.8 + 0.4 * self.trace.noise.random()))

    def event(self, pairs: str) -> None:
        self.trace.add(self.now, f"2:{self.place}:{self.now}:{pairs}{self.counters}\n")

    def spend(self, state: int, length: int, opening: str) -> None:
        end = self.now + length
        self.trace.add(self.now, f"1:{self.place}:{self.now}:{end}:{state}\n")
        self.event(opening)
        cycles = int(length * (2.0 + self.trace.noise.random()))
        instructions = int(cycles * (0.5 + self.trace.noise.random()))
        self.counters = f":42000050:{instructions}:42000059:{cycles}"
        self.now = end

    def compute(self, length: int, opening: str) -> None:
        self.spend(RUNNING, self.about(length), opening)


def event_labels(kind: int, label: str, values: dict[int, str]) -> str:
    lines = ["EVENT_TYPE", f"0 {kind} {label}", "VALUES", "0 End"]
    lines += [f"{value} {name}" for value, name in values.items()]
    return "\n".join(lines) + "\n"
