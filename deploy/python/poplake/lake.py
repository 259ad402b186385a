"""A lake and its verbs."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Union

import pyarrow
import pyarrow.ipc

from . import command
from .results import Report, Table

Location = Union[str, "os.PathLike[str]"]

TEXT = pyarrow.string()
NUMBER = pyarrow.float64()
INGESTED = pyarrow.schema({"run_id": TEXT, "name": TEXT, "outcome": TEXT})
METRICS = pyarrow.schema(
    {"run": TEXT, "metric": TEXT, "value": NUMBER, "note": TEXT, "run_id": TEXT}
)
FINDINGS = pyarrow.schema(
    {
        "run": TEXT,
        "cause": TEXT,
        "location": TEXT,
        "gain_ns": NUMBER,
        "of_ns": NUMBER,
        "in_loop": pyarrow.bool_(),
    }
    | {"headline": TEXT, "evidence": TEXT, "run_id": TEXT}
)


def open(
    location: Location | None = None,
    *,
    memory_limit: str | None = None,
    sql_dir: Location | None = None,
) -> Lake:
    """Opens a folder or a bucket's URL; by default POPLAKE_LAKE, or else ./lake. The first ingest creates it."""
    text = os.fspath(location or os.environ.get("POPLAKE_LAKE") or "lake")
    # The lake stays the same if the working folder changes.
    return Lake(
        text if "://" in text else os.path.abspath(text),
        {"memory_limit": memory_limit, "sql_dir": sql_dir},
    )


class Lake:
    """Each method takes the flags of its command as keywords.

    `run="a"`, `where={"app": "solver"}`, `where="ranks>=2"`, `last=3` and `since=` select runs.
    `iterations=True`, `region="solve"`, `from_="1s"` and `to=` select a part of each. A list repeats a flag.
    """

    def __init__(self, location: str, settings: Mapping[str, object]) -> None:
        self.location = location
        self._settings = {"lake": location, **settings}

    def __repr__(self) -> str:
        return f"poplake.open({self.location!r})"

    def ingest(
        self,
        *inputs: Location | Iterable[Location],
        labels: Mapping[str, object] | None = None,
        **options: object,
    ) -> Table:
        """Adds traces, profiles or folders of them, and returns each run's id and outcome."""
        paths = [
            path
            for item in inputs
            for path in ([item] if isinstance(item, (str, os.PathLike)) else item)
        ]
        return self._from_json(
            "ingest",
            INGESTED,
            {"label": labels, **options},
            [os.fspath(path) for path in paths],
        )

    def runs(self, **options: object) -> Table:
        return self._from_arrow("SELECT * FROM runs ORDER BY time, ingested", options)

    def metrics(self, **options: object) -> Table:
        """One row for each run and metric."""
        return self._from_json("metrics", METRICS, options, [])

    def findings(self, **options: object) -> Table:
        """The causes of each run's losses. Its first row is what to look at first."""
        return self._from_json("findings", FINDINGS, options, [])

    def sql(self, query: str, **options: object) -> Table:
        return self._from_arrow(query, options)

    def report(self, **options: object) -> Report:
        with tempfile.TemporaryDirectory() as folder:
            command.run("report", {**self._settings, **options, "out": folder})
            return Report(
                {file.name: file.read_bytes() for file in Path(folder).iterdir()}
            )

    def _from_arrow(self, query: str, options: Mapping[str, object]) -> Table:
        stream = command.run(
            "sql", {**self._settings, **options, "format": "arrow"}, [query]
        )
        return Table(pyarrow.ipc.open_stream(stream).read_all())

    def _from_json(
        self,
        verb: str,
        schema: pyarrow.Schema,
        options: Mapping[str, object],
        operands: list[str],
    ) -> Table:
        rows = json.loads(
            command.run(verb, {**self._settings, **options, "format": "json"}, operands)
        )
        return Table(pyarrow.Table.from_pylist(rows, schema))
