"""Runs the `poplake` command of this wheel."""

from __future__ import annotations

import datetime
import functools
import importlib.metadata
import subprocess
import warnings
from collections.abc import Mapping, Sequence

from .errors import Error, InputError, LakeWarning, UsageError

ERRORS: dict[int, type[Error]] = {2: UsageError, 3: InputError}
WARNING = "warning: "


def run(
    verb: str, options: Mapping[str, object], operands: Sequence[str] = ()
) -> bytes:
    """Returns what the command prints. No shell sees the arguments."""
    arguments = [flag for name, value in options.items() for flag in flags(name, value)]
    done = subprocess.run(
        [binary(), verb, *arguments, "--", *operands],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    lines = done.stderr.decode(errors="replace").splitlines()
    for line in lines:
        if line.startswith(WARNING):
            warnings.warn(line.removeprefix(WARNING), LakeWarning, stacklevel=4)
    if done.returncode != 0:
        causes = [
            line.removeprefix("error: ")
            for line in lines
            if not line.startswith(WARNING)
        ]
        raise ERRORS.get(done.returncode, Error)(
            "\n".join(causes).strip() or f"exit status {done.returncode}"
        )
    return done.stdout


def flags(name: str, value: object) -> list[str]:
    """A keyword argument as flags. A final underscore, as in `from_`, is dropped."""
    flag = "--" + name.rstrip("_").replace("_", "-")
    if value is None or value is False:
        return []
    if value is True:
        return [flag]
    if isinstance(value, Mapping):
        return [f"{flag}={key}={item}" for key, item in value.items()]
    if isinstance(value, (list, tuple, set)):
        return [f"{flag}={item}" for item in value]
    if isinstance(value, datetime.date):
        return [f"{flag}={value.isoformat()}"]
    return [f"{flag}={value}"]


@functools.cache
def binary() -> str:
    for file in importlib.metadata.files("poplake") or []:
        if file.name == "poplake":
            return str(file.locate())
    raise Error("the poplake command is not installed beside this module")
