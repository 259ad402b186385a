"""What a lake's methods return."""

from __future__ import annotations

import html
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow

if TYPE_CHECKING:
    import pandas
    import polars

SHOWN_ROWS = 50


class Table:
    """Rows in Arrow's format. Polars, pandas, DuckDB and pyarrow take it as it is."""

    def __init__(self, rows: pyarrow.Table) -> None:
        self._rows = rows

    def to_arrow(self) -> pyarrow.Table:
        return self._rows

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self._rows)

    def to_pandas(self) -> pandas.DataFrame:
        frame: pandas.DataFrame = self._rows.to_pandas()
        return frame

    def to_dicts(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self._rows.to_pylist()
        return rows

    def __len__(self) -> int:
        return len(self._rows)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return (
            f"<poplake.Table: {len(self)} rows of {', '.join(self._rows.column_names)}>"
        )

    def _repr_html_(self) -> str:
        shown = self._rows.slice(0, SHOWN_ROWS)
        head = "".join(f"<th>{html.escape(name)}</th>" for name in shown.column_names)
        rows = zip(*(column.to_pylist() for column in shown.columns))
        body = "".join("<tr>" + "".join(map(cell, row)) + "</tr>" for row in rows)
        more = (
            f"<p>The first {SHOWN_ROWS} of {len(self):,} rows.</p>"
            if len(self) > SHOWN_ROWS
            else ""
        )
        return (
            f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"
        )


def cell(value: object) -> str:
    return f"<td>{'' if value is None else html.escape(str(value))}</td>"


class Report:
    """The report's page and its CSV files, by name."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = dict(files)

    @property
    def html(self) -> str:
        return self.files["report.html"].decode()

    def save(self, folder: str | os.PathLike[str]) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            Path(folder, name).write_bytes(content)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        page = html.escape(self.html, quote=True)
        rights = "allow-scripts allow-downloads allow-modals"
        return f'<iframe srcdoc="{page}" sandbox="{rights}" style="width: 100%; height: 800px; border: 0"></iframe>'
