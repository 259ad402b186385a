"""The benchmark's inputs, each made once and kept."""

import gzip
import hashlib
import multiprocessing
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import extrae
import halo
import otf2_halo
import repeat
import shapes

GIGABYTE = 1e9
SMALL_TRACE_BYTES = 130e3
ARCHIVE_EVENTS = 50_000_000


class Inputs:
    def __init__(self, work: Path, trace: Path | None, scale: float):
        self.trace = trace
        self.scale = scale
        self.size = GIGABYTE * scale
        origin = "synthetic"
        if trace:
            with trace.open("rb") as content:
                origin = hashlib.file_digest(content, "sha256").hexdigest()[:12]
        self.folder = work / f"inputs-{origin}-{scale:g}"

    def scaled(self, count: int, least: int) -> int:
        return max(least, round(count * self.scale))

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """`make` fills a folder of its own, which appears only once it is whole."""
        folder = self.folder / name
        if not folder.exists():
            print(f"making {name}", file=sys.stderr)
            unfinished = self.folder / f"{name}.unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            # A child's peak memory starts at its parent's, so this process stays small.
            maker = multiprocessing.get_context("fork").Process(
                target=make, args=(unfinished / name,)
            )
            maker.start()
            maker.join()
            if maker.exitcode != 0:
                raise SystemExit(f"could not make {name}")
            unfinished.rename(folder)
        return folder / name

    def original(self) -> Path:
        def make(target: Path) -> None:
            if not self.trace:
                halo.write(target, 16, self.size / 10)
                return
            opener = gzip.open if self.trace.suffix == ".gz" else open
            with opener(self.trace, "rb") as content, target.open("wb") as out:
                shutil.copyfileobj(content, out)
            repeat.copy_labels(self.trace, target)

        return self.cached("original.prv", make)

    def original_compressed(self) -> Path:
        if self.trace and self.trace.suffix == ".gz":
            return self.trace
        return self.compressed(self.original())

    def long(self, shape: str = "plain", gigabytes: int = 1) -> Path:
        source, size = self.original(), self.size * gigabytes
        return self.cached(
            f"{shape}-{gigabytes}.prv",
            lambda target: repeat.write(source, target, size, shape),
        )

    def wide(self, ranks: int) -> Path:
        """Always synthetic: a trace cannot be repeated into more ranks."""

        def make(target: Path) -> None:
            once = target.with_name("once.prv")
            halo.write(once, ranks, self.size / 20)
            repeat.write(once, target, self.size)
            once.unlink()

        return self.cached("wide.prv", make)

    def archive(self, ranks: int) -> Path:
        """An OTF2 archive's folder. It is always synthetic."""
        events = self.scaled(ARCHIVE_EVENTS, 1)
        return self.cached(
            f"otf2-{ranks}", lambda target: otf2_halo.write(target, ranks, events)
        )

    def shaped(self, shape: str, megabytes: int) -> Path:
        size = megabytes * 1e6 * self.scale
        return self.cached(
            f"{megabytes}mb-{shape}", lambda target: shapes.SHAPES[shape](target, size)
        )

    def compressed(self, source: Path) -> Path:
        def make(target: Path) -> None:
            with source.open("rb") as content, gzip.open(target, "wb", 6) as out:
                shutil.copyfileobj(content, out, 1 << 20)
            repeat.copy_labels(source, target)

        return self.cached(f"{source.name}.gz", make)

    def small(self, count: int) -> list[Path]:
        """Traces of four ranks that differ in a process id, so each is a new run."""
        names = [f"small_{number}.prv" for number in range(count)]

        def make(target: Path) -> None:
            halo.write(target, 4, SMALL_TRACE_BYTES)
            text = target.read_text()
            for number, name in enumerate(names):
                own_id = f"{extrae.PROCESS_ID}{number + 1}"
                own = text.replace(extrae.PROCESS_ID, own_id)
                target.with_name(name).write_text(own)
                repeat.copy_labels(target, target.with_name(name))

        template = self.cached(f"small-{count}.prv", make)
        return [template.with_name(name) for name in names]
