"""Break runs at seeded random moments, resume them, and compare each result with an unbroken run's.

    uv run python benchmarks/kills.py [--kills 50] [--at-once 1] [--full-disk FOLDER]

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
from concurrent.futures import ThreadPoolExecutor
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


def break_runs(task: str, method: str, shares: list[float], out: Path, do_break: Callable[[Process], None]) -> int:
    """One at each of these shares of an unbroken run's time. Returns how many came out as that run did."""
    process, run_id = start_run(task, method, out)
    started = time.perf_counter()
    process.communicate()
    seconds, unbroken, n_equal = time.perf_counter() - started, outcome(run_id, out), 0
    for share in shares:
        process, run_id = start_run(task, method, out)
        time.sleep(share * seconds)
        do_break(process)
        status = Store.open().client.get_run(run_id).info.status
        resumed = subprocess.run([FEWLABEL, "resume", run_id], capture_output=True, text=True)
        equal = resumed.returncode == 0 and outcome(run_id, out) == unbroken
        n_equal += equal
        print(f"{task} {method}, at {share:.0%}, left {status}: {'equal' if equal else resumed.stderr}", flush=True)
    return n_equal


def main(n_breaks: int, out: Path, do_break: Callable[[Process], None], at_once: int = 1) -> int:
    for task in registry.METHODS:
        workload(task, 60, 600, 8)[0].to_csv(f"{task}.csv", index=False)
    rng = np.random.default_rng(0)
    methods, shares = rng.permutation(METHODS).tolist()[:n_breaks], rng.random(n_breaks).tolist()

    def of_method(number: int) -> int:
        return break_runs(*methods[number], shares[number :: len(methods)], out / str(number), do_break)

    with ThreadPoolExecutor(at_once) as threads:
        return sum(threads.map(of_method, range(len(methods))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--at-once", type=int, default=1, metavar="N")
    parser.add_argument("--full-disk", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    if disk := args.full_disk and args.full_disk.absolute():
        os.environ["FEWLABEL_HOME"] = str(disk / "home")
    with scratch_project():
        if disk:
            equal = main(args.kills, disk / "out", lambda process: fill_up(disk, process))
        else:
            equal = main(args.kills, Path("out"), lambda process: (process.kill(), process.communicate()), args.at_once)
    print(f"{equal} of {args.kills} resumed runs equal the unbroken one.")
    raise SystemExit(equal != args.kills)
