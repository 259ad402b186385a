"""What the tests of the scripts share."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Scratch(unittest.TestCase):
    """An empty folder, and an environment with none of the caller's keys or CI variables."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.binary = Path(os.environ["POPLAKE"]).resolve()
        (self.folder / "bin").mkdir()
        (self.folder / "bin/poplake").symlink_to(self.binary)
        for name in ("deploy", "tests"):
            (self.folder / name).symlink_to(ROOT / name)
        self.environment = {
            "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
        }

    def call(self, *command, status=0, **variables):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def script(self, name, body):
        (self.folder / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (self.folder / name).chmod(0o755)

    def runs(self):
        return json.loads(self.call("poplake", "runs", "--format=json"))
