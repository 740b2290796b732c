"""Break runs at seeded random moments, resume them, and compare each result with an unbroken run's.

    uv run python benchmarks/kills.py [--kills 50] [--full-disk FOLDER]

A moment lies between the line that names the run and the time that an unbroken run takes from there. With
`--full-disk`, FOLDER is a small file system of its own (`mount -t tmpfs -o size=64m tmpfs FOLDER`): the stores and
the outputs go there, and in place of a kill it is filled up.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from harness import FEWLABEL, scratch_project, workload

from flows.stores.mlflow_store import Store
from ssl_core import registry

METHODS = [(task, name) for task, names in registry.METHODS.items() for name in names]
Process = subprocess.Popen


def start_run(task: str, method: str, out: Path) -> tuple[Process, str]:
    command = [FEWLABEL, "run", f"{task}.csv", "--target", "y", "--method", method, "--out", out]
    process = Process(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    return process, next(line for line in process.stderr if line.startswith("Run ")).split()[1]


def outcome(run_id: str, out: Path) -> Any:
    """The outputs, every metric's points, and every iteration's labelled set."""
    client = Store.open().client
    run = client.get_run(run_id)
    points = {
        name: sorted((point.step, point.value) for point in client.get_metric_history(run_id, name))
        for name in run.data.metrics
    }
    sets = sorted(Path(run.info.artifact_uri.removeprefix("file://")).glob("iterations/*/labeled.parquet"))
    summary = json.loads((out / "summary.json").read_text()) | {"run_id": None}
    return run.info.status, summary, (out / "predictions.csv").read_bytes(), points, list(map(Path.read_bytes, sets))


def fill_up(folder: Path, process: Process) -> None:
    with suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(1 << 16))
    process.communicate()
    (folder / "ballast").unlink()


def main(n_breaks: int, out: Path, do_break: Callable[[Process], None]) -> int:
    for task in registry.METHODS:
        workload(task, 60, 600, 8)[0].to_csv(f"{task}.csv", index=False)
    rng, unbroken, n_equal = np.random.default_rng(0), {}, 0
    order = rng.permutation(len(METHODS))
    for number in range(n_breaks):
        task, method = key = METHODS[order[number % len(METHODS)]]
        if key not in unbroken:
            process, run_id = start_run(task, method, out)
            started = time.perf_counter()
            process.communicate()
            unbroken[key] = time.perf_counter() - started, outcome(run_id, out)
        process, run_id = start_run(task, method, out)
        time.sleep(moment := rng.uniform(0, unbroken[key][0]))
        do_break(process)
        status = Store.open().client.get_run(run_id).info.status
        resumed = subprocess.run([FEWLABEL, "resume", run_id], capture_output=True, text=True)
        equal = resumed.returncode == 0 and outcome(run_id, out) == unbroken[key][1]
        n_equal += equal
        print(f"{task} {method}, at {moment:.2f} s, left {status}: {'equal' if equal else resumed.stderr}", flush=True)
    return n_equal


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--full-disk", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    if disk := args.full_disk and args.full_disk.absolute():
        os.environ["FEWLABEL_HOME"] = str(disk / "home")
    with scratch_project():
        if disk:
            equal = main(args.kills, disk / "out", lambda process: fill_up(disk, process))
        else:
            equal = main(args.kills, Path("out"), lambda process: (process.kill(), process.communicate()))
    print(f"{equal} of {args.kills} resumed runs equal the unbroken one.")
    raise SystemExit(equal != args.kills)
