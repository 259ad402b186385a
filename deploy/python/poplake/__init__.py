"""Judges parallel runs by the POP efficiency model, and keeps their traces in a Parquet lake.

>>> lake = poplake.open("lake")
>>> lake.ingest("traces/", labels={"app": "solver"})
>>> lake.findings(where={"app": "solver"}).to_polars()
"""

from .errors import Error, InputError, LakeWarning, UsageError
from .lake import Lake, open
from .results import Report, Table

__all__ = [
    "Error",
    "InputError",
    "Lake",
    "LakeWarning",
    "Report",
    "Table",
    "UsageError",
    "open",
]
