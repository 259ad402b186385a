#!/usr/bin/env python3
"""Measures poplake against its targets and its peers, and prints a Markdown table.

`clocktalk`, `gzip` and `otf2-print` are measured too if they are on the PATH.
The inputs take 7 GB, 10 GB more with `--only 10gb`, and 6 GB with `large-shapes`.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from cases import CASES, ON_REQUEST, Bench
from inputs import Inputs
from measure import HEADING, CommandError, Row, hardware


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("poplake", type=Path, help="a release build")
    parser.add_argument(
        "--trace",
        type=Path,
        metavar="FILE",
        help="an MPI .prv or .prv.gz to repeat (default: a synthetic halo exchange)",
    )
    parser.add_argument(
        "--only",
        type=lambda names: names.split(","),
        default=[name for name in CASES if name not in ON_REQUEST],
        metavar="NAME,...",
        help=f"of {', '.join(CASES)} (default: all but {', '.join(ON_REQUEST)})",
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=Path.home() / ".cache/poplake/bench",
        metavar="DIR",
        help="keeps the inputs (default: %(default)s)",
    )
    parser.add_argument(
        "--repeat",
        type=int,
        default=3,
        metavar="N",
        help="report the attempt with the median wall time of N (default: 3)",
    )
    parser.add_argument(
        "--scale",
        type=float,
        default=1.0,
        help="multiplies the inputs' sizes, but not the targets (default: 1)",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - CASES.keys():
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if arguments.repeat < 1 or not arguments.scale > 0:
        parser.error("--repeat and --scale must be above 0")
    for path in filter(None, [arguments.poplake, arguments.trace]):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    arguments.work.mkdir(parents=True, exist_ok=True)
    inputs = Inputs(arguments.work, arguments.trace, arguments.scale)
    origin = arguments.trace.name if arguments.trace else "a synthetic halo exchange"
    print(f"{hardware()}. Inputs from {origin}, in the page cache.")
    print(f"Each row is the median of {arguments.repeat} by wall time.\n\n{HEADING}")
    status = 0
    with tempfile.TemporaryDirectory(dir=arguments.work) as scratch:
        poplake = arguments.poplake.resolve()
        bench = Bench(poplake, inputs, Path(scratch), arguments.repeat)
        for name in arguments.only:
            try:
                for row in CASES[name](bench):
                    print(row, flush=True)
            except CommandError as error:
                print(Row(name, target=str(error), met=False), flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
