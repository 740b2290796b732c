"""Generated tables for timings, and a way to time a command. No method was tuned on these tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

FEWLABEL = Path(sys.executable).with_name("fewlabel")
SIZES = {  # labels, rows, features
    "small": (100, 1_500, 20),
    "usual": (300, 30_000, 20),
    "tall": (3_000, 300_000, 20),
    "wide": (300, 6_000, 1_000),
}
N_FACTORS, N_CLASSES = 6, 5


def workload(task: str, n_labeled: int, n_rows: int, n_features: int) -> tuple[pd.DataFrame, pd.Series]:
    """Noisy, positive readings of six hidden factors, with a category and gaps. Returns the table and the truth."""
    rng = np.random.default_rng(2027)
    group = rng.integers(N_CLASSES, size=n_rows)
    factors = 1.2 * rng.normal(size=(N_CLASSES, N_FACTORS))[group] + rng.normal(size=(n_rows, N_FACTORS))
    readings = factors @ rng.normal(size=(N_FACTORS, n_features - 1)) + rng.normal(size=(n_rows, n_features - 1))
    table = pd.DataFrame(np.exp(readings / 8).round(4)).add_prefix("reading_")
    table["reading_0"] = table["reading_0"].mask(rng.random(n_rows) < 0.05)
    table["site"] = rng.choice(["north", "south", "east"], n_rows)
    if task == "regression":
        signal = 3 * np.tanh(factors[:, 0]) + factors[:, 1] * factors[:, 2] / 2 + (table["site"] == "east")
        truth = (signal + rng.normal(0, 0.5, n_rows)).round(3)
    else:
        truth = pd.Series(group).map("kind {}".format)
    return table.assign(y=truth.where(table.index < n_labeled)), truth


@dataclass(frozen=True)
class Usage:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        decimals = 1 + (self.seconds < 1) + (self.seconds < 0.1)
        return f"{self.seconds:.{decimals}f} s, {self.gigabytes:.2f} GB"


def time_command(*arguments: object) -> Usage:
    """Wall time, and the peak memory of the command's largest process."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen([FEWLABEL, *map(str, arguments)], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            output.seek(0)
            raise SystemExit(f"fewlabel {arguments} failed:\n{output.read()}")
    return Usage(seconds, usage.ru_maxrss / 2**20)


@contextmanager
def scratch_project() -> Iterator[None]:
    """Work in a new folder, whose stores exist because the demo has run there."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        time_command("run")
        yield


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
