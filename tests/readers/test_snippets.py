"""Runs the examples of doc/sql.md, and reads every stored table with other Parquet readers.

POPLAKE names the binary: POPLAKE=target/debug/poplake python3 -m unittest discover -s tests/readers
"""

import contextlib
import json
import os
import re
import runpy
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[2]
TRACES = ROOT / "tests/traces"
GUIDE = (ROOT / "doc/sql.md").read_text(encoding="utf-8")
# Between them these fill every table, and bring NULLs, values above 2^63 and a second application.
INPUTS = [
    "recorded/lulesh/*.prv.gz",
    "recorded/lulesh_hybrid/*.prv.gz",
    "recorded/posix_io/*.prv.gz",
    "recorded/user_events/*.prv.gz",
    "quirks/value-above-i64/trace.prv",
    "worked/exchange.prv",
    "worked/gpu_cuda.prv",
    "other/maqao",
]
TABLES = [
    "calls",
    "communicators",
    "critical_path",
    "device_gaps",
    "event_labels",
    "hints",
    "imported_threads",
    "imported_totals",
    "intervals",
    "io_calls",
    "iterations",
    "messages",
    "other_events",
    "parallel_regions",
    "phases",
    "profile",
    "region_metrics",
    "replay_steps",
    "run_metrics",
    "runs",
    "thread_times",
    "threads",
]


def setUpModule():
    global BINARY, FOLDER
    found = shutil.which(os.environ.get("POPLAKE", "poplake"))
    if found is None:
        raise RuntimeError("set POPLAKE to the poplake binary")
    BINARY = Path(found).resolve()
    FOLDER = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    poplake(
        "ingest", *(path for pattern in INPUTS for path in sorted(TRACES.glob(pattern)))
    )


def poplake(*arguments):
    done = subprocess.run(
        [BINARY, *arguments, "--lake", FOLDER / "lake"],
        capture_output=True,
        check=False,
    )
    if done.returncode != 0:
        raise AssertionError(done.stderr.decode())
    return done.stdout


def rows(query, *options):
    return [
        tuple(row.values())
        for row in json.loads(poplake("sql", query, "--format", "json", *options))
    ]


def example(heading, language):
    section = GUIDE.split(f"# {heading}\n", 1)[1]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL).group(1)


class Examples(unittest.TestCase):
    def check_mpi_time(self, heading, to_rows):
        expected = rows(
            "SELECT name, sum(total_ns) FROM mpi_profile JOIN runs USING (run_id) GROUP BY run_id, name"
        )
        self.assertIn(("exchange", 1080), expected)
        script = FOLDER / "example.py"
        script.write_text(example(heading, "python"), encoding="utf-8")
        with contextlib.chdir(FOLDER):
            names = runpy.run_path(str(script))
        self.assertCountEqual(to_rows(names["mpi_time"]), expected)

    def test_duckdb(self):
        self.check_mpi_time("DuckDB", list)

    def test_polars(self):
        self.check_mpi_time("Polars", lambda frame: frame.rows())

    def test_pandas(self):
        self.check_mpi_time(
            "pandas and pyarrow",
            lambda frame: list(frame.itertuples(index=False, name=None)),
        )

    def test_query(self):
        found = rows(example("Tables and recipes", "sql"), "--run", "gpu_cuda")
        self.assertEqual(found, [("gpu_cuda", "MPI_Barrier", 50)])

    def test_custom_metric(self):
        views = FOLDER / "views"
        views.mkdir()
        (views / "reductions.sql").write_text(
            example("Your own views and metrics", "sql"), encoding="utf-8"
        )
        printed = poplake(
            "metrics", "--run", "exchange", "--format", "csv", "--sql-dir", views
        ).decode()
        value = re.search(
            r"^exchange,allreduce_share,([^,]*),", printed, re.MULTILINE
        ).group(1)
        self.assertAlmostEqual(float(value), 400 / 1080)

    def test_the_guide_lists_every_recipe_and_only_what_exists(self):
        table = GUIDE.split("| Subject |", 1)[1].split("\n\n", 1)[0]
        listed = set(re.findall(r"`(\w+)`", table))
        library = "".join(
            file.read_text(encoding="utf-8")
            for file in (ROOT / "sql/recipes").glob("*.sql")
        )
        self.assertLessEqual(
            set(re.findall(r"^CREATE VIEW ([a-z]\w*)", library, re.MULTILINE)), listed
        )
        self.assertLessEqual(
            listed,
            {
                name
                for (name,) in rows("SELECT table_name FROM information_schema.tables")
            },
        )


class StoredTables(unittest.TestCase):
    """poplake encodes Parquet pages itself, so other decoders must find in them what its own queries find."""

    def test_every_table_has_files(self):
        folders = [
            path.name
            for path in (FOLDER / "lake").iterdir()
            if not path.name.startswith("_")
        ]
        self.assertCountEqual(folders, TABLES)

    def test_readers_agree_on_every_row(self):
        for table in TABLES:
            with self.subTest(table):
                files = [
                    str(file) for file in (FOLDER / "lake" / table).glob("*/*.parquet")
                ]
                own = pq.read_table(
                    pa.BufferReader(
                        poplake("sql", f"SELECT * FROM {table}", "--format", "parquet")
                    )
                )
                expected = checksum(duckdb.from_arrow(own))
                self.assertEqual(
                    rows(f"SELECT count(*) FROM {table}"), [(expected["rows"],)]
                )
                self.assertGreater(expected["rows"], 0)
                self.assertEqual(
                    checksum(duckdb.read_parquet(files, hive_partitioning=False)),
                    expected,
                )
                self.assertEqual(
                    checksum(
                        duckdb.from_arrow(pq.read_table(files, partitioning=None))
                    ),
                    expected,
                )


def checksum(relation):
    """Sums a hash of whole rows, so that the order of rows is free but a value in the wrong row shows."""
    columns = ", ".join(f'"{name}"' for name in relation.columns)
    [(count, total)] = relation.aggregate(f"count(*), sum(hash({columns}))").fetchall()
    return {"columns": relation.columns, "rows": count, "sum": total}
