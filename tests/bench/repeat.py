"""Makes one long run of many copies of a trace."""

import itertools
import random
import re
import shutil
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

TIME_FIELDS = {b"1:": (5, 6), b"2:": (5,), b"3:": (5, 6, 11, 12)}
# Only the first copy starts the application and MPI, and only the last ends them.
OPENING = {b":40000001:1": b":40000999:1", b":50000003:31": b":50000003:19"}
CLOSING = {b":40000001:0": b":40000999:0", b":50000003:32": b":50000003:19"}
COUNTERS = {
    42000050: "PAPI_TOT_INS",
    42000059: "PAPI_TOT_CYC",
    42000000: "PAPI_L1_DCM",
    42000002: "PAPI_L2_DCM",
    42000008: "PAPI_L3_TCM",
    42000046: "PAPI_BR_MSP",
    42000053: "PAPI_LD_INS",
    42000054: "PAPI_SR_INS",
}
LINES_PER_BLOCK = 4096


class Block:
    """Records with their times taken out, so that one format call shifts them all."""

    def __init__(self, lines: Iterable[bytes]):
        self.times = array("q")
        templates = []
        for line in lines:
            fields = line.split(b":")
            for index in TIME_FIELDS[line[:2]]:
                self.times.append(int(fields[index]))
                fields[index] = b"%d"
            templates.append(b":".join(fields))
        self.template = b"".join(templates)
        self.marks = {mark for mark in OPENING | CLOSING if mark in self.template}

    def shifted(self, offset: int, renamed: dict[bytes, bytes]) -> bytes:
        template = self.template
        for mark in self.marks & renamed.keys():
            template = template.replace(mark, renamed[mark])
        return template % tuple([time + offset for time in self.times])


def blocks(lines: Iterable[bytes]) -> list[Block]:
    rest = iter(lines)
    chunks = iter(lambda: list(itertools.islice(rest, LINES_PER_BLOCK)), [])
    return [Block(chunk) for chunk in chunks]


def by_thread(records: list[bytes]) -> list[list[bytes]]:
    threads = defaultdict(list)
    for line in records:
        _, _, _, task, thread, _ = line.split(b":", 5)
        threads[int(task), int(thread)].append(line)
    return [threads[thread] for thread in sorted(threads)]


def with_counters(records: list[bytes]) -> Iterator[bytes]:
    """Fills every counter reading up to eight; without readings, every event."""
    noise = random.Random(8)
    prefixes = [b":%d:" % counter for counter in COUNTERS]
    has_readings = any(prefixes[0] in line for line in records)
    for line in records:
        if line.startswith(b"2:") and (prefixes[0] in line or not has_readings):
            added = [
                b"%b%d" % (prefix, noise.getrandbits(12))
                for prefix in prefixes
                if prefix not in line
            ]
            yield b"".join([line.rstrip(), *added, b"\n"])
        else:
            yield line


def duration_ns(header: bytes) -> int:
    found = re.search(rb"\):(\d+)", header)
    if not found:
        raise SystemExit("the trace has no Paraver header")
    return int(found[1])


def write(source: Path, target: Path, size: float, shape: str = "plain") -> None:
    """Repeats `source` to about `size` bytes, as `plain`, `threads` or `counters`."""
    with source.open("rb") as lines:
        header, *rest = lines
    records = [line for line in rest if line[:2] in TIME_FIELDS]
    if shape == "counters":
        records = list(with_counters(records))
    copies = max(1, round(size / sum(map(len, records))))
    length = duration_ns(header)
    with target.open("wb") as out:
        out.write(header.replace(b"):%d" % length, b"):%d" % (length * copies), 1))
        out.writelines(line for line in rest if line[:2] not in TIME_FIELDS)
        for section in by_thread(records) if shape == "threads" else [records]:
            parts = blocks(section)
            for copy in range(copies):
                renamed = (OPENING if copy else {}) | (
                    CLOSING if copy < copies - 1 else {}
                )
                out.writelines(part.shifted(copy * length, renamed) for part in parts)
    copy_labels(source, target)
    if shape == "counters":
        with target.with_suffix(".pcf").open("a") as labels:
            labels.write("\n\nEVENT_TYPE\n")
            labels.writelines(f"7 {code} {name}\n" for code, name in COUNTERS.items())


def copy_labels(source: Path, target: Path) -> None:
    for suffix in (".pcf", ".row"):
        if sibling(source, suffix).exists():
            shutil.copyfile(sibling(source, suffix), sibling(target, suffix))


def sibling(trace: Path, suffix: str) -> Path:
    return trace.with_name(re.sub(r"\.prv(\.gz)?$", "", trace.name) + suffix)
