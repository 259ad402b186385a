"""Real PostgreSQL clients against `poplake serve`. POPLAKE names the binary."""

import asyncio
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

import asyncpg
import pandas
import psycopg
import sqlalchemy

ROOT = Path(__file__).resolve().parents[2]
HISTORY = "SELECT commit, median FROM history_points WHERE metric = 'runtime_ns' ORDER BY time"
COMMITS = ["c1", "c2", "c3"]
ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000) WHERE value % 7 = 9"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(port):
    for _ in range(600):
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            time.sleep(0.1)
    raise TimeoutError(port)


class Clients(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        poplake = [Path(os.environ["POPLAKE"]).resolve(), "--lake", cls.folder / "lake"]
        for day, commit in enumerate(COMMITS, 1):
            trace = cls.folder / f"night{day}.prv"
            subprocess.run(
                [ROOT / "tests/deploy/stretch.sh", str(100 * day), trace], check=True
            )
            labels = [
                "--label=app=solver",
                f"--label=commit={commit}",
                f"--time=2025-01-0{day}",
            ]
            subprocess.run(
                [*poplake, "ingest", trace, *labels], check=True, capture_output=True
            )
        port = free_port()
        addresses = [
            f"--listen=127.0.0.1:{free_port()}",
            f"--postgres=127.0.0.1:{port}",
        ]
        server = subprocess.Popen(
            [*poplake, "serve", *addresses], stderr=subprocess.DEVNULL
        )
        cls.addClassCleanup(server.wait)
        cls.addClassCleanup(server.terminate)
        wait_for(port)
        cls.url = f"postgresql://analyst@127.0.0.1:{port}/poplake?sslmode=disable"

    def psql(self, command):
        done = subprocess.run(
            ["psql", "-XAt", self.url, "-c", command],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""), command)
        return done.stdout

    def test_pandas_reads_a_history_through_sqlalchemy(self):
        for driver in ("psycopg", "psycopg2"):
            with self.subTest(driver):
                engine = sqlalchemy.create_engine(
                    self.url.replace("postgresql", f"postgresql+{driver}")
                )
                self.addCleanup(engine.dispose)
                history = pandas.read_sql(HISTORY, engine)
                self.assertEqual(list(history["commit"]), COMMITS)
                self.assertAlmostEqual(
                    history["median"][2] / history["median"][0], 3, places=5
                )

    def test_psycopg_prepares_statements_and_recovers_at_a_savepoint(self):
        with psycopg.connect(self.url) as connection:
            for commit in COMMITS:
                found = connection.execute(
                    "SELECT commit FROM runs WHERE commit = %s", [commit], prepare=True
                )
                self.assertEqual(found.fetchall(), [(commit,)])
            with self.assertRaises(psycopg.Error), connection.transaction():
                connection.execute("SELECT nothing FROM runs")
            self.assertEqual(
                [commit for commit, _ in connection.execute(HISTORY)], COMMITS
            )
            # With statements prepared, this sends DEALLOCATE ALL.
            connection.rollback()
            self.assertEqual(
                connection.execute("SELECT count(*) FROM runs").fetchone(), (3,)
            )

    def test_a_pool_of_asyncpg_hands_its_connection_out_again(self):
        async def read_twice():
            async with asyncpg.create_pool(self.url, min_size=1, max_size=1) as pool:
                return [
                    [row["commit"] for row in await pool.fetch(HISTORY)]
                    for _ in range(2)
                ]

        self.assertEqual(asyncio.run(read_twice()), [COMMITS, COMMITS])

    def test_a_query_is_cancelled_and_the_connection_goes_on(self):
        with psycopg.connect(self.url, autocommit=True) as connection:
            ended = threading.Event()

            def cancel_until_it_ends():
                while not ended.wait(0.3):
                    connection.cancel_safe()

            canceller = threading.Thread(target=cancel_until_it_ends)
            canceller.start()
            try:
                with self.assertRaises(psycopg.errors.QueryCanceled):
                    connection.execute(ENDLESS)
            finally:
                ended.set()
                canceller.join()
            self.assertEqual(connection.execute("SELECT 1").fetchone(), (1,))

    def test_psql_describes_tables(self):
        self.assertIn("intervals", self.psql(r"\d+"))
        self.assertIn("start_ns", self.psql(r"\d+ calls"))

    def test_psql_copies_to_a_file(self):
        self.psql(
            r"\copy (SELECT commit, branch, 'a,b' AS text FROM runs ORDER BY 1 LIMIT 1) TO 'out.csv' CSV HEADER"
        )
        self.assertEqual(
            (self.folder / "out.csv").read_text(), 'commit,branch,text\nc1,,"a,b"\n'
        )
        copied = self.psql(r"\copy runs (commit, branch) TO stdout")
        self.assertEqual(
            sorted(copied.splitlines()), [f"{commit}\t\\N" for commit in COMMITS]
        )

    def test_what_grafana_asks_is_answered(self):
        """The kinds of statement that its data source sends to fill the query editor."""
        self.assertEqual(
            self.psql("SELECT current_setting('server_version_num')::int / 100"),
            "1600\n",
        )
        self.assertEqual(
            self.psql(
                "SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'"
            ),
            "",
        )
        path = "string_to_array(current_setting('search_path'), ',')"
        is_on_path = f"""quote_ident(table_schema) IN (
            SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
            FROM generate_series(array_lower({path}, 1), array_upper({path}, 1)) as i, {path} s)"""
        name = f"CASE WHEN {is_on_path} THEN quote_ident(table_name) ELSE table_schema || '.' || table_name END"
        order = f"CASE WHEN {is_on_path} THEN 0 ELSE 1 END, 1"
        tables = self.psql(
            f'SELECT {name} AS "table" FROM information_schema.tables ORDER BY {order}'
        )
        self.assertIn("history_points", tables.splitlines())
        columns = self.psql(f"""SELECT quote_ident(column_name) FROM information_schema.columns
            WHERE CASE WHEN array_length(parse_ident('runs'), 1) = 2
                THEN quote_ident(table_name) = (parse_ident('runs'))[2]
                ELSE quote_ident(table_name) = 'runs' AND {is_on_path} END""")
        self.assertIn("duration_ns", columns.splitlines())

    def test_the_manuals_panel_shows_the_history(self):
        panel = re.search(
            r"```sql\n(.*?)```", (ROOT / "doc/postgres.md").read_text(), re.DOTALL
        )[1]
        in_range = "time BETWEEN '2025-01-02T00:00:00Z' AND '2025-02-01T00:00:00Z'"
        points = self.psql(panel.replace("$__timeFilter(time)", in_range))
        self.assertEqual(
            [line[:10] for line in points.splitlines()], ["2025-01-02", "2025-01-03"]
        )
