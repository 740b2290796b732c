"""What `fewlabel compare` adds to the learning, and how it scales from one worker to two.

    python benchmarks/study_speed.py overhead     500 light cells on one worker
    python benchmarks/study_speed.py local        one local process against two
    python benchmarks/study_speed.py dask         one Dask worker against two

Times are of the whole command, start-up and report included, on stores that exist.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import pandas as pd
import yaml
from distributed import Client
from sklearn.datasets import make_friedman1

N_TABLES = 5
LOOPBACK_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def timed_study(
    folder: Path, name: str, n_rows: int, n_workers: int, dask: bool, **study: object
) -> tuple[float, float]:
    """The seconds that the command took, and those that its cells spent learning."""
    for seed in range(N_TABLES):
        X, y = make_friedman1(n_rows, noise=1.0, random_state=seed)
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(folder / f"{seed}.csv", index=False)
    datasets = [{"path": f"{seed}.csv", "target": "y"} for seed in range(N_TABLES)]
    (folder / f"{name}.yaml").write_text(yaml.safe_dump({"datasets": datasets, **study}))
    environment = {**os.environ, "FEWLABEL_HOME": str(folder / "home"), "FEWLABEL_THREADS": str(n_workers)}
    with cluster(folder, n_workers) if dask else nullcontext([]) as flags:
        command = [sys.executable, "-m", "flows", "compare", f"{name}.yaml", "--out", name, *flags]
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        seconds = time.perf_counter() - started
    results = pd.read_csv(folder / name / "results.csv")
    assert results["failure"].isna().all()
    return seconds, results[["seconds", "labels_only_seconds"]].sum(axis=None)


@contextmanager
def cluster(folder: Path, n_workers: int) -> Iterator[list[str]]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        for arguments in [["scheduler", "--port", str(port)], *[worker] * n_workers]:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK_ONLY]
            stack.callback(stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)).kill)
        with Client(address, timeout=60) as client:
            client.wait_for_workers(n_workers, timeout=60)
        yield ["--dask", address]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figure", choices=["overhead", "local", "dask"])
    parser.add_argument("--seeds", type=int, default=10, help="sets the length of the study, beside a fixed start-up")
    options = parser.parse_args()
    seeds = list(range(options.seeds))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        timed_study(folder, "warm-up", 100, 1, False, methods=["mssra"])
        if options.figure == "overhead":
            study = {"methods": ["svr", "m5"], "ratios": [0.1, 0.2, 0.3, 0.4, 0.5], "seeds": seeds}
            seconds, learning = timed_study(folder, "light", 300, 1, False, **study)
            n_cells = N_TABLES * 10 * len(seeds)
            print(f"{n_cells} cells: {seconds:.1f} s, of which {learning:.1f} s of learning")
            print(f"overhead: {(seconds - learning) / n_cells:.3f} s a cell")
            return
        study = {"methods": ["mssra"], "ratios": [0.2, 0.4], "seeds": seeds}
        one, two = (timed_study(folder, f"on-{n}", 4000, n, options.figure == "dask", **study)[0] for n in (1, 2))
        print(f"{N_TABLES * 2 * len(seeds)} cells: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f}×")


if __name__ == "__main__":
    main()
