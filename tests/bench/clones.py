"""Years of nightly runs, made by cloning the manifest of one."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

APPS = 10


def fill(lake: Path, runs: int) -> None:
    """Replaces the lake's only run by `runs` clones, which share its data files."""
    (original,) = (lake / "_manifests").iterdir()
    manifest = json.loads(original.read_text())
    original.unlink()
    content_hash, run_id = manifest["content_hash"], manifest["run_id"]
    metrics = manifest["results"]["metrics"]
    runtime_ns = metrics["runtime_ns"]
    noise = random.Random(runs)

    def digits(count: int) -> str:
        return f"{noise.getrandbits(4 * count):0{count}x}"

    for number in range(runs):
        night, app = divmod(number, APPS)
        time = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=night)
        manifest["time"] = manifest["ingested"] = time.isoformat()
        manifest["content_hash"] = digits(len(content_hash))
        manifest["run_id"] = run_id[0] + digits(len(run_id) - 1)
        manifest["labels"] = {
            "app": f"app{app}",
            "branch": "main",
            "commit": digits(40),
        }
        metrics["runtime_ns"] = round(runtime_ns * noise.gauss(1, 0.02))
        name = original.name.replace(content_hash, manifest["content_hash"])
        original.with_name(name).write_text(json.dumps(manifest, separators=(",", ":")))
