"""Plays a year of a repository through nightly.sh. POPLAKE names the binary."""

import datetime
import json
import random
import re
import subprocess

from scratch import Scratch

DAYS = 365
NOISE = 0.015
DECKS = {"small": 1_000_000, "large": 5_000_000}

# By day: the decks that become slower, and by what factor. Each is mended or accepted the next day.
REGRESSIONS = {
    60: (["large"], 1.15),
    200: (["small", "large"], 1.2),
    300: (["small"], 1.25),
}
ACCEPTED = 200
COMPILER_CHANGES = (120, 200)
FROZEN_WEEK = range(150, 157)
MISSING_NIGHT = 240
RESET_TO_AN_OLD_COMMIT = 301
PULL_REQUESTS = {90: "faster-halo", 203: "main", 330: "tidy"}


def trace(work_ns):
    """Two ranks compute, and meet in a barrier."""
    end_ns = work_ns + 1000
    lines = [
        f"#Paraver (01/01/1970 at 00:00):{end_ns}_ns:1(2):1:2(1:1,1:1),1",
        "c:1:1:2:1:2",
    ]
    for at in ("1:1:1:1", "2:1:2:1"):
        lines += [f"1:{at}:0:{work_ns}:1", f"1:{at}:{work_ns}:{end_ns}:13"]
        lines += [
            f"2:{at}:{work_ns}:50000002:8:50100004:1",
            f"2:{at}:{end_ns}:50000002:0",
        ]
    return "\n".join(lines) + "\n"


class Year(Scratch):
    def setUp(self):
        super().setUp()
        self.random = random.Random(1)
        self.jobs = 0
        self.environment |= {
            "POPLAKE_LAKE": "lake",
            "NIGHTLY_APP": "solver",
            "NIGHTLY_BY": "name",
        }
        self.call("git", "init", "--quiet", "--initial-branch=trunk")
        self.call("git", "config", "user.name", "nightly")
        self.call("git", "config", "user.email", "nightly@invalid")

    def commit(self, day):
        date = f"{datetime.date(2025, 1, 1) + datetime.timedelta(day)}T20:00:00Z"
        self.call(
            "git",
            "commit",
            "--quiet",
            "--allow-empty",
            "--message",
            f"Day {day}",
            GIT_COMMITTER_DATE=date,
        )
        return self.head()

    def head(self):
        return self.call("git", "rev-parse", "HEAD").strip()

    def job(self, slowness, compiler, decks=DECKS, **variables):
        """Returns the exit status and what is printed."""
        self.jobs += 1
        for deck in decks:
            work_ns = DECKS[deck] * slowness[deck] * self.random.gauss(1, NOISE)
            (self.folder / f"{deck}.prv").write_text(
                trace(round(work_ns)) + f"# job {self.jobs}\n"
            )
        traces = [f"{deck}.prv" for deck in decks]
        environment = self.environment | {"GITHUB_RUN_ID": str(self.jobs)} | variables
        command = ["deploy/nightly.sh", "all", *traces, f"--label=compiler={compiler}"]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        return done.returncode, done.stdout + done.stderr

    def pull_request(self, day, branch, base, slowness, compiler):
        """It left the default branch at `base`, and is as fast as that was."""
        self.call("git", "switch", "--quiet", "--detach", base)
        head = self.commit(day)
        request = {"head": {"sha": head, "repo": {"full_name": "fork/solver"}}}
        (self.folder / "event.json").write_text(json.dumps({"pull_request": request}))
        outcome = self.job(
            slowness,
            compiler,
            GITHUB_SHA="f" * 40,
            GITHUB_HEAD_REF=branch,
            GITHUB_BASE_REF="trunk",
            GITHUB_REPOSITORY="ours/solver",
            GITHUB_EVENT_PATH="event.json",
        )
        self.call("git", "switch", "--quiet", "trunk")
        return outcome

    def test_each_regression_is_named_once_and_no_other_night_is_red(self):
        level = dict.fromkeys(DECKS, 1.0)
        commits, levels, red = [], [], {}
        for day in range(DAYS):
            if day == RESET_TO_AN_OLD_COMMIT:
                self.call("git", "reset", "--quiet", "--hard", commits[day - 3])
            commits.append(
                self.head()
                if day in FROZEN_WEEK or day == RESET_TO_AN_OLD_COMMIT
                else self.commit(day)
            )
            slower, factor = REGRESSIONS.get(day, ([], 1))
            tonight = level | {deck: level[deck] * factor for deck in slower}
            compiler = f"gcc{12 + sum(day >= change for change in COMPILER_CHANGES)}"
            status, printed = self.job(
                tonight, compiler, ["small"] if day == MISSING_NIGHT else DECKS
            )
            if status != 0:
                red[day] = (status, printed)
            if day == MISSING_NIGHT:
                self.assertRegex(printed, "warning: .*name=large")
            if day == ACCEPTED:
                self.call(
                    "poplake",
                    "accept",
                    f"--where=commit={commits[day]}",
                    "--reason=stricter arithmetic",
                )
                level = tonight
            levels.append(level)
            if day in PULL_REQUESTS:
                status, printed = self.pull_request(
                    day, PULL_REQUESTS[day], commits[day - 9], levels[day - 9], compiler
                )
                self.assertEqual(status, 0, printed)
                self.assertNotIn("Too little history", printed)

        self.assertEqual(
            {day: status for day, (status, _) in red.items()},
            dict.fromkeys(REGRESSIONS, 1),
            red,
        )
        for day, (decks, _) in REGRESSIONS.items():
            printed = red[day][1]
            self.assertEqual(
                sorted(re.findall(r"REGRESSION: .*name=(\w+)", printed)), sorted(decks)
            )
            self.assertEqual(
                printed.count(f"{commits[day - 1]}..{commits[day]}"),
                len(decks),
                printed,
            )
        self.assertIn("compiler: gcc13 -> gcc14", red[ACCEPTED][1])

    def test_a_machine_that_slows_down_under_a_frozen_commit_is_a_regression(self):
        self.commit(0)
        for _ in range(8):
            self.assertEqual(self.job({"small": 1}, "gcc", ["small"])[0], 0)
        status, printed = self.job({"small": 2}, "gcc", ["small"])
        self.assertEqual(status, 1, printed)
        self.assertIn("without a commit", printed)

    def test_a_detached_head_and_a_forks_default_branch_join_no_history(self):
        base = self.commit(0)
        self.job({"small": 1}, "gcc", ["small"])
        self.pull_request(1, "trunk", base, dict.fromkeys(DECKS, 1), "gcc")
        self.call("git", "switch", "--quiet", "--detach")
        self.job({"small": 1}, "gcc", ["small"])
        self.assertEqual(
            {run["branch"] for run in self.runs()},
            {"trunk", "fork/solver:trunk", "detached"},
        )
