"""Runs the scripts in deploy/ and the commands of doc/nightly.md. POPLAKE names the binary."""

import csv
import os
import re
import shutil
import socket
import unittest
from pathlib import Path
from xml.etree import ElementTree

from minio_server import Minio, free_port
from scratch import ROOT, Scratch

STENCILS = sorted((ROOT / "tests/traces/recorded/stencil_strong").glob("*.prv.gz"))
STEADY = ["100", "101", "99", "100.5", "99.5"]


@unittest.skipUnless(shutil.which("minio"), "minio is not on the PATH")
class EmptyBucket(Scratch):
    def setUp(self):
        super().setUp()
        self.minio = Minio(self.folder)
        self.addCleanup(self.minio.stop)
        self.minio.create_bucket("perf")
        keys = self.minio.keys_limited_to(ROOT / "deploy/bucket-policy.json")
        self.environment |= keys

    def night(self, percent, status=0, branch="main"):
        self.call("tests/deploy/stretch.sh", percent, "my traces/solver.prv")
        job = {"GITHUB_SHA": f"c{percent}", "GITHUB_REF_NAME": branch}
        return self.call("deploy/nightly.sh", "all", "my traces", status=status, **job)

    def test_the_nightly_script_catches_a_regression(self):
        self.environment |= {
            "POPLAKE_LAKE": "s3://perf/lake",
            "NIGHTLY_SITE": "s3://perf/site",
            "NIGHTLY_APP": "my solver",
        }
        results = self.folder / "nightly-results"
        for percent in STEADY:
            self.assertIn("Too little history", self.night(percent))
        self.assertIn("since commit c150", self.night("150", 1, branch="slow"))
        self.assertNotIn("REGRESSION", self.night("100.2"))
        self.assertNotIn("regression", self.minio.request("perf/site/badge.svg"))

        finding = "since commit c120; the factor is computation, in region work"
        self.assertIn(finding, self.night("120", 1))
        self.assertIn(finding, self.night("121", 1))
        self.assertIn(finding, (results / "check.md").read_text())
        junit = ElementTree.parse(results / "check.xml").getroot()
        self.assertEqual(junit.get("failures"), "1")
        self.assertIn("1 regression", self.minio.request("perf/site/badge.svg"))

        self.call("deploy/nightly.sh", "upkeep", NIGHTLY_RETAIN="0s")
        self.call("poplake", "gc", "--grace=0s")
        listing = self.minio.request("perf?list-type=2")
        self.assertIn("<Key>lake/_manifests/", listing)
        self.assertNotIn("<Key>lake/intervals/", listing)
        self.assertIn(finding, self.call("deploy/nightly.sh", "check", status=1))

        self.call("deploy/nightly.sh", "all", "missing.prv", status=3)
        self.assertFalse((results / "check.md").exists())
        self.call("deploy/nightly.sh", "check", status=3, NIGHTLY_APP="another")
        self.call("deploy/nightly.sh", "publish", status=3, NIGHTLY_SITE="s3://perf/x")

    def test_the_guide_holds_word_for_word(self):
        guide = (ROOT / "doc/nightly.md").read_text()
        blocks = re.findall(r"^```sh\n(.*?)^```", guide, re.DOTALL | re.MULTILINE)
        printed = self.call("bash", "-euo", "pipefail", "-c", "".join(blocks))
        promised = re.search(r"```text\n(REGRESSION.*?)```", guide, re.DOTALL)[1]
        self.assertIn(promised, re.sub(r"\b[0-9a-f]{40}\b", "COMMIT", printed))
        self.assertEqual(re.findall(r"exit status (\d+)", printed), ["1", "1"])
        self.assertEqual(printed.count("Too little history to judge"), 5)
        self.assertEqual(re.findall(r"copied (\d+)", printed), ["1", "2"])


class SlurmScripts(Scratch):
    """Slurm is stood in for by its variables."""

    def setUp(self):
        super().setUp()
        self.environment |= {
            "POPLAKE_LAKE": str(self.folder / "lake"),
            "NIGHTLY_APP": "stencil",
            "SLURM_JOB_ID": "77",
            "SLURM_CLUSTER_NAME": "alpha",
        }

    def test_the_nightly_job_labels_and_publishes(self):
        self.script("trace-benchmark.sh", 'tests/deploy/stretch.sh 100 "$1/a.prv"')
        self.call("deploy/nightly.sbatch", NIGHTLY_SITE="site")
        labels = {"app": "stencil", "branch": "main", "job": "77", "machine": "alpha"}
        self.assertEqual([run["labels"] for run in self.runs()], [labels])
        self.assertTrue((self.folder / "site/app-stencil.html").exists())

    def test_the_array_job_gives_each_trace_to_one_task(self):
        (self.folder / "list").write_text("".join(f"{path}\n" for path in STENCILS))
        printed = "".join(
            self.call(
                "deploy/campaign.sbatch",
                "list",
                "--label=study=strong",
                SLURM_ARRAY_TASK_ID=task,
                SLURM_ARRAY_TASK_MIN="1",
                SLURM_ARRAY_TASK_COUNT="3",
            )
            for task in "123"
        )
        self.assertEqual(sorted(re.findall(r"strong_(\d)", printed)), list("1248"))
        self.assertEqual(
            [run["labels"]["study"] for run in self.runs()], ["strong"] * 4
        )

    def test_the_cluster_job_answers_and_stops_its_scheduler(self):
        self.script("bin/srun", 'while [[ $1 == --* ]]; do shift; done; exec "$@"')
        self.call("poplake", "ingest", *STENCILS[:2])
        query = ("sql", "--format=csv", "SELECT sum(end_ns - start_ns) FROM intervals")
        port = free_port()
        node = {"SLURMD_NODENAME": "127.0.0.1", "CLUSTER_PORT": str(port)}
        node["SLURM_JOB_NUM_NODES"] = "1"
        answer = self.call("deploy/cluster.sbatch", *query, **node)
        self.assertEqual(answer, self.call("poplake", *query))
        with self.assertRaises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port)).close()


class Release(Scratch):
    def test_the_unpacked_archive_does_the_main_job(self):
        # cargo needs the caller's home and settings.
        variables = os.environ | {"POPLAKE": str(self.binary)}
        archive = self.call("deploy/release.sh", "dist", **variables).strip()
        self.call("tar", "-xzf", archive)
        unpacked = self.folder / Path(archive).name.removesuffix(".tar.gz")

        self.call(unpacked / "bin/poplake", "analyze", *STENCILS)
        self.assertIn(
            "stencil_strong_8", (self.folder / "report/report.html").read_text()
        )
        printed = self.call(unpacked / "bin/poplake", "metrics", "--format=csv")
        rows = csv.DictReader(printed.splitlines())
        balance = {r["run"]: r["value"] for r in rows if r["metric"] == "load_balance"}
        self.assertEqual((len(balance), float(balance["stencil_strong_1"])), (4, 1))

        share = unpacked / "share"
        for name, text in {
            "man/man1/poplake.1": "POPLAKE ANALYZE",
            "bash-completion/completions/poplake": "--auto-labels",
            "zsh/site-functions/_poplake": "#compdef poplake",
            "fish/vendor_completions.d/poplake.fish": "complete -c poplake",
            "doc/poplake/LICENSE": "Apache License",
        }.items():
            self.assertIn(text, (share / name).read_text(), name)
        licences = (share / "doc/poplake/THIRD-PARTY-LICENSES").read_text("latin-1")
        crates = set(re.findall(r"^======== (\S+)", licences, re.MULTILINE))
        self.assertLessEqual({"datafusion", "polars", "zstd-sys", "libc"}, crates)
        self.assertFalse({"sqllogictest", "poplake-lake"} & crates)
        self.assertTrue("-------- zstd/LICENSE\nBSD License" in licences)


if __name__ == "__main__":
    unittest.main()
