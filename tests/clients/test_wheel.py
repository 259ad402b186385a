"""Builds the wheel on the build that is there, and uses it from an empty virtual environment."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STENCILS = ROOT / "tests/traces/recorded/stencil_strong"
RUN_NOTEBOOK = """
import nbclient, nbformat, sys
notebook = nbformat.read("example.ipynb", as_version=4)
nbclient.NotebookClient(notebook, extra_arguments=["--ip=127.0.0.1"]).execute()
nbformat.write(notebook, sys.stdout)
"""


def call(*command, cwd, **variables):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise AssertionError(done.stdout + done.stderr)
    return done.stdout


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        call("maturin", "build", "--release", "--out", home, cwd=ROOT / "deploy/python")
        (cls.wheel,) = home.glob("*.whl")
        cls.bin = home / "venv/bin"
        call(sys.executable, "-m", "venv", "venv", cwd=home)
        call(
            cls.bin / "pip",
            "install",
            "--no-compile",
            f"{cls.wheel}[pandas,polars]",
            "nbclient",
            "ipykernel",
            cwd=home,
        )

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def python(self, code, cwd=None):
        return call(
            self.bin / "python",
            "-P",
            "-c",
            code,
            cwd=cwd or self.folder,
            PYTHONSAFEPATH="1",
        )

    def test_it_is_small_and_holds_the_command(self):
        self.assertLess(self.wheel.stat().st_size, 100e6)
        self.assertIn(
            "Parallel efficiency",
            call(self.bin / "poplake", "analyze", STENCILS, cwd=self.folder),
        )

    def test_the_module_analyses_a_trace(self):
        printed = self.python(f"""
import json, poplake
lake = poplake.open("-a lake")
lake.ingest({str(STENCILS)!r}, labels={{"app": "it's; --x"}})
metrics = lake.metrics(where={{"app": "it's; --x"}}, iterations="2..5").to_polars()
print(json.dumps([
    sorted(lake.runs(where="ranks>=4").to_pandas()["name"]),
    sorted(metrics.filter(metric="runtime_ns")["value"]),
    sorted(lake.sql(
        "SELECT sum(end_ns - start_ns) AS ns FROM iterations WHERE iteration BETWEEN 2 AND 5 GROUP BY run_id"
    ).to_polars()["ns"]),
    lake.sql("SELECT '<b>' AS text")._repr_html_(),
    lake.findings().to_arrow().column_names[:4],
    "findings.csv" in lake.report().files,
]))""")
        names, runtimes_ns, iterations_ns, shown, columns, has_findings = json.loads(
            printed
        )
        self.assertEqual(names, ["stencil_strong_4", "stencil_strong_8"])
        self.assertEqual((len(runtimes_ns), runtimes_ns), (4, iterations_ns))
        self.assertIn("<td>&lt;b&gt;</td>", shown)
        self.assertEqual(
            (columns, has_findings), (["run", "cause", "location", "gain_ns"], True)
        )

    def test_errors_are_exceptions(self):
        printed = self.python(f"""
import poplake
lake = poplake.open()
for attempt in (lambda: lake.ingest("absent.prv", {str(STENCILS)!r}), lambda: lake.sql("SELECT nothing")):
    try:
        attempt()
    except poplake.Error as error:
        print(type(error).__name__, str(error).splitlines()[0])
print(len(lake.runs()))""")
        self.assertRegex(
            printed, r"^InputError absent.prv: .*\nUsageError .*nothing.*\n4\n$"
        )

    def test_the_example_notebook_runs(self):
        notebook = json.loads(self.python(RUN_NOTEBOOK, cwd=ROOT / "deploy/python"))
        outputs = [
            cell["outputs"][-1]
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
        ]
        pages = ["".join(output["data"]["text/html"]) for output in outputs]
        self.assertIn("stencil_strong_8", pages[0])
        self.assertIn("<iframe srcdoc=", pages[-1])
