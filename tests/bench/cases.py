"""What is measured, and against which target."""

import shutil
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path

import clones
import explorer
import repeat
import shapes
from inputs import Inputs
from measure import Cost, Row, run, serial_seconds, warm

MEMORY_LIMIT_MB = 300
GROUP_BY = (
    "SELECT task, state, count(*), sum(end_ns - start_ns) FROM intervals"
    " {} GROUP BY task, state"
)
OVERLAP_JOIN = (
    "SELECT b.task, b.state, sum(least(a.end_ns, b.end_ns)"
    " - greatest(a.start_ns, b.start_ns)) FROM calls a JOIN intervals b"
    " ON b.end_ns > a.start_ns AND a.end_ns > b.start_ns"
    " WHERE a.task = 1 AND a.name = 'MPI_Waitall' GROUP BY b.task, b.state"
)


class Bench:
    def __init__(self, poplake: Path, inputs: Inputs, scratch: Path, repeats: int):
        self.binary = poplake
        self.inputs = inputs
        self.scratch = scratch
        self.repeats = repeats

    def median(self, attempt: Callable[[], Cost]) -> Cost:
        return sorted(attempt() for _ in range(self.repeats))[self.repeats // 2]

    def poplake(self, lake: str, *arguments: str | Path) -> Cost:
        # `check` has done its work when it finds a regression, too.
        statuses = (0, 1) if arguments[0] == "check" else (0,)
        return run([self.binary, *arguments, "--lake", self.scratch / lake], statuses)

    def afresh(self, lake: str, *arguments: str | Path) -> Cost:
        shutil.rmtree(self.scratch / lake, ignore_errors=True)
        return self.poplake(lake, *arguments)

    def analyze(self, trace: Path, *flags: str, lake: str = "lake") -> Cost:
        arguments: list[str | Path] = [warm(trace), *flags]
        arguments += ["--out", self.scratch / "report"]
        return self.median(lambda: self.afresh(lake, "analyze", *arguments))

    def paired(self, peer: list[str | Path], trace: Path) -> tuple[Cost, Cost | None]:
        """`analyze` and a peer take turns. This is the pair with the median ratio."""
        if not shutil.which(peer[0]):
            return self.analyze(trace), None
        arguments: list[str | Path] = [warm(trace), "--out", self.scratch / "report"]
        pairs = [
            (self.afresh("lake", "analyze", *arguments), run(peer))
            for _ in range(self.repeats)
        ]
        pairs.sort(key=lambda pair: pair[0].wall_s / pair[1].wall_s)
        return pairs[self.repeats // 2]

    @cached_property
    def plain(self) -> Cost:
        """The cost that others are compared with. Its run stays in the lake `plain`."""
        return self.analyze(self.inputs.long(), lake="plain")

    def on_plain(self, *arguments: str | Path) -> Cost:
        _ = self.plain
        return self.median(lambda: self.poplake("plain", *arguments))

    def relative(self, trace: Path, cost: Cost) -> tuple[float, float]:
        """Time per byte, and memory, as multiples of the plain trace's."""
        bytes_ratio = trace.stat().st_size / self.inputs.long().stat().st_size
        time_ratio = cost.wall_s / self.plain.wall_s / bytes_ratio
        return time_ratio, cost.peak_mb / self.plain.peak_mb


def size(path: Path) -> str:
    count = path.stat().st_size
    return f"{count / 1e9:.2f} GB" if count >= 1e8 else f"{count / 1e6:.2f} MB"


def within(work: str, cost: Cost, limit_s: float) -> Row:
    return Row(work, cost, f"{limit_s:g} s", cost.wall_s <= limit_s)


def against(work: str, cost: Cost, name: str, peer: Cost | None, share: float) -> Row:
    target = f"{share:g} times the time of {name}"
    if not peer:
        return Row(work, cost, f"{target}, which is not on the PATH")
    ratio = cost.wall_s / peer.wall_s
    return Row(work, cost, f"{target}; is {ratio:.2f}", ratio <= share)


def analyze(bench: Bench) -> Iterator[Row]:
    trace = bench.inputs.long()
    cost, peer = bench.paired(["clocktalk", "-E0", trace], trace)
    if peer:
        yield Row(f"ClockTalk on {size(trace)}", peer)
    yield against(f"`analyze` of {size(trace)}", cost, "ClockTalk", peer, 0.2)
    yield Row("its peak memory", cost, "300 MB", cost.peak_mb <= 300)


def serial(bench: Bench) -> Iterator[Row]:
    lake, trace = bench.scratch / "serial", bench.inputs.long()
    command: list[str | Path] = [bench.binary, "analyze", warm(trace), "--lake", lake]
    seconds = serial_seconds([*command, "--out", bench.scratch / "report"], workers=8)
    share = seconds / bench.plain.cpu_s
    target = f"0.1 of the CPU time; is {share:.2f} ({seconds:.2f} s)"
    yield Row("time with at most one runnable thread of 8", None, target, share < 0.1)
    for cores in (16, 64):
        projected_s = seconds + (bench.plain.cpu_s - seconds) / cores
        yield Row(f"Amdahl's projection for {cores} cores: {projected_s:.2f} s")


def compressed(bench: Bench) -> Iterator[Row]:
    trace = bench.inputs.compressed(bench.inputs.long())
    cost, peer = bench.paired(["gzip", "-dc", trace], trace)
    if peer:
        yield Row(f"`gzip -dc` of its `.prv.gz`, {size(trace)}", peer)
    yield against("`analyze` of the `.prv.gz`", cost, "`gzip -dc`", peer, 1)


def huge(bench: Bench) -> Iterator[Row]:
    trace = bench.inputs.long(gigabytes=10)
    cost = bench.analyze(trace)
    yield against(f"`analyze` of {size(trace)}", cost, "a tenth", bench.plain, 11)
    yield Row("its peak memory", cost, "2000 MB", cost.peak_mb <= 2000)
    yield from explored(bench, "lake", size(trace), allowance=2)
    cost = bench.analyze(trace, "--memory-limit=500MB")
    yield Row("the same, `--memory-limit=500MB`", cost, "500 MB", cost.peak_mb <= 500)


def reshaped(bench: Bench, shape: str, trace: Path) -> Iterator[Row]:
    cost = bench.analyze(trace)
    time, memory = bench.relative(trace, cost)
    target = f"2 times the time per byte and the memory; are {time:.2f}, {memory:.2f}"
    work = f"`analyze` of {size(trace)} {shape}"
    yield Row(work, cost, target, max(time, memory) <= 2)


def ranks(bench: Bench) -> Iterator[Row]:
    count = bench.inputs.scaled(10_000, 32)
    return reshaped(bench, f"as {count:,} ranks (synthetic)", bench.inputs.wide(count))


def threads(bench: Bench) -> Iterator[Row]:
    return reshaped(bench, "as one thread after another", bench.inputs.long("threads"))


def counters(bench: Bench) -> Iterator[Row]:
    return reshaped(bench, "with 8 counters", bench.inputs.long("counters"))


def otf2(bench: Bench) -> Iterator[Row]:
    archive = bench.inputs.archive(16)
    command: list[str | Path] = ["otf2-print", "--silent", archive / "traces.otf2"]
    cost, peer = bench.paired(command, archive)
    if peer:
        yield Row("`otf2-print --silent` of a 16-rank OTF2 archive", peer)
    yield against("`analyze` of that archive", cost, "`otf2-print`", peer, 1.5)
    tight = bench.analyze(archive, "--memory-limit=400MB")
    yield Row("the same, `--memory-limit=400MB`", tight, "400 MB", tight.peak_mb <= 400)

    count = bench.inputs.scaled(10_000, 32)
    wide = warm(bench.inputs.archive(count))
    lake, report = bench.scratch / "lake", bench.scratch / "report"

    def with_few_files() -> Cost:
        shutil.rmtree(lake, ignore_errors=True)
        shell = ["sh", "-c", 'ulimit -n 256 && exec "$0" "$@"']
        return run(
            [*shell, bench.binary, "analyze", wide, "--lake", lake, "--out", report]
        )

    work = f"as many events on {count:,} locations, `ulimit -n 256`"
    yield against(work, bench.median(with_few_files), "16 ranks", cost, 2)


def every_shape(bench: Bench) -> Iterator[Row]:
    halo = bench.analyze(bench.inputs.shaped("halo.prv", 50))
    for shape in shapes.SHAPES:
        trace = bench.inputs.shaped(shape, 50)
        cost = bench.analyze(trace)
        ratio = cost.wall_s / halo.wall_s
        target = f"4 times the time of `halo` and 500 MB; is {ratio:.1f}"
        met = ratio <= 4 and cost.peak_mb <= 500
        yield Row(f"`analyze` of 50 MB of `{shape}`", cost, target, met)
        cost = bench.analyze(trace, "--memory-limit=350MB")
        work = "the same, `--memory-limit=350MB`"
        yield Row(work, cost, "350 MB", cost.peak_mb <= 350)


def large_shapes(bench: Bench) -> Iterator[Row]:
    for shape in shapes.SHAPES:
        tenth = bench.analyze(bench.inputs.shaped(shape, 50))
        cost = bench.analyze(bench.inputs.shaped(shape, 500))
        yield against(f"`analyze` of 500 MB of `{shape}`", cost, "a tenth", tenth, 11)


def memory_limit(bench: Bench) -> Iterator[Row]:
    def row(work: str, cost: Cost) -> Row:
        met = cost.peak_mb <= MEMORY_LIMIT_MB
        return Row(f"{work}, `{flag}`", cost, f"{MEMORY_LIMIT_MB} MB", met)

    flag = f"--memory-limit={MEMORY_LIMIT_MB}MB"
    unsorted = bench.inputs.long("threads")
    yield row("`analyze` of one thread after another", bench.analyze(unsorted, flag))
    query = "SELECT count(*) FROM (SELECT DISTINCT start_ns, end_ns FROM intervals)"
    yield row("a DISTINCT over all intervals", bench.on_plain("sql", query, flag))


def lake_size(bench: Bench) -> Iterator[Row]:
    trace, packed = bench.inputs.original(), bench.inputs.original_compressed()
    cost = bench.median(lambda: bench.afresh("lake", "ingest", warm(trace)))
    files = [path for path in (bench.scratch / "lake").rglob("*") if path.is_file()]
    stored = sum(path.stat().st_size for path in files)
    target = (
        f"a lake no larger than the `.prv.gz`, {size(packed)}; is {stored / 1e6:.2f} MB"
    )
    met = stored <= packed.stat().st_size
    yield Row(f"`ingest` of the original {size(trace)}", cost, target, met)


def stored(bench: Bench) -> Iterator[Row]:
    yield within("`metrics` of the stored run", bench.on_plain("metrics"), 0.2)
    cost = bench.on_plain("report", "--out", bench.scratch / "report")
    yield within("`report` of it", cost, 1)


def queries(bench: Bench) -> Iterator[Row]:
    cost = bench.on_plain("sql", GROUP_BY.format(""))
    yield within("a GROUP BY over all its intervals", cost, 0.5)
    joined = bench.on_plain("sql", OVERLAP_JOIN)
    work = "one rank's `MPI_Waitall` calls joined with the intervals that overlap them"
    yield against(work, joined, "that GROUP BY", cost, 8)
    with bench.inputs.long().open("rb") as trace:
        percent = repeat.duration_ns(trace.readline()) // 100
    start, end = 55 * percent, 56 * percent
    window = GROUP_BY.format(f"WHERE end_ns > {start} AND start_ns < {end}")
    yield within("the same over a 1 % time window", bench.on_plain("sql", window), 0.1)
    cost = bench.on_plain("metrics", f"--from={start}ns", f"--to={end}ns")
    yield Row("`metrics` of that window", cost)


def pictures(bench: Bench) -> Iterator[Row]:
    _ = bench.plain
    count = bench.inputs.scaled(10_000, 32)
    bench.afresh("wide", "ingest", warm(bench.inputs.wide(count)))
    yield from explored(bench, "plain", "the stored run")
    yield from explored(bench, "wide", f"{count:,} ranks")


def explored(bench: Bench, lake: str, name: str, allowance: int = 1) -> Iterator[Row]:
    visit = explorer.visit(bench.binary, bench.scratch / lake)
    for what, value, limit, unit in [
        ("first picture", visit.first_s, 1 * allowance, "s"),
        ("slowest pan or zoom", visit.slowest_step_s, 0.2 * allowance, "s"),
        ("peak memory", visit.peak_mb, 300 * allowance, "MB"),
    ]:
        target = f"{limit} {unit}; is {value:.3g} {unit}"
        yield Row(f"`view` of {name}: {what}", None, target, value <= limit)
    recoloured = f"is {visit.slowest_colouring_s:.3g} s"
    yield Row(f"`view` of {name}: slowest change of colouring", None, recoloured)


def small(bench: Bench) -> Iterator[Row]:
    traces = bench.inputs.small(bench.inputs.scaled(1000, 2))
    yield within(f"`analyze` of {size(traces[0])}", bench.analyze(traces[0]), 0.3)
    cost = bench.median(lambda: bench.afresh("lake", "ingest", *traces))
    yield within(f"`ingest` of {len(traces):,} such traces", cost, 30)


def history(bench: Bench) -> Iterator[Row]:
    runs = bench.inputs.scaled(10_000, 10 * clones.APPS)
    first, *further = bench.inputs.small(1 + bench.repeats)
    bench.afresh("years", "ingest", first)
    clones.fill(bench.scratch / "years", runs)
    bench.poplake("years", "compact")
    for command in ("history", "check"):
        cost = bench.median(partial(bench.poplake, "years", command))
        yield within(f"`{command}` of {runs:,} runs of {clones.APPS} apps", cost, 1)
    empty = bench.median(lambda: bench.afresh("lake", "ingest", first))
    yield Row("`ingest` of one run into an empty lake", empty)
    full = bench.median(lambda: bench.poplake("years", "ingest", further.pop()))
    # The same cost, give or take the noise of so short a time.
    yield against(f"the same beside {runs:,} runs", full, "the empty lake", empty, 1.2)


CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "analyze": analyze,
    "serial": serial,
    "gzip": compressed,
    "10gb": huge,
    "ranks": ranks,
    "threads": threads,
    "counters": counters,
    "otf2": otf2,
    "shapes": every_shape,
    "large-shapes": large_shapes,
    "memory-limit": memory_limit,
    "size": lake_size,
    "stored": stored,
    "queries": queries,
    "explorer": pictures,
    "small": small,
    "history": history,
}
ON_REQUEST = {"10gb", "large-shapes"}
