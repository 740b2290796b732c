"""What the benchmarks share: tables with fixed splits, generated workloads, timing, and Markdown rows.

Tables come from scikit-learn or from a folder that you name. That holds a folder for each suite, such as
`regression/`, with a Parquet file a table: the features, the target, and then columns `_split0`, `_split1`, ... that
mark each row L (labelled), U (unlabelled), T (test) or - (unused). No method was tuned on the workloads.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

FEWLABEL = Path(sys.executable).with_name("fewlabel")
SIZES = {  # labels, rows, features
    "small": (100, 1_500, 20),
    "usual": (300, 30_000, 20),
    "mid": (1_000, 3_000, 20),
    "tall": (3_000, 300_000, 20),
    "wide": (300, 6_000, 1_000),
}
N_FACTORS, N_CLASSES = 6, 5
N_WORDS, TEXT_LENGTH = 40_000, 100


def command_line(description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


@dataclass(frozen=True)
class Case:
    """One split of one table."""

    name: str
    split: int
    X: pd.DataFrame
    y: pd.Series
    role: np.ndarray

    def training(self, roles: str = "LU") -> tuple[pd.DataFrame, pd.Series]:
        """The rows with these roles, and their target with all but L blank."""
        rows = np.isin(self.role, list(roles))
        return self.X[rows], self.y.where(self.role == "L")[rows]


def cases(suite: str, folder: Path | None = None, only: Collection[str] = (), splits: int = 3) -> Iterator[Case]:
    """The first `splits` splits of each table in the suite, or of those named in `only`."""
    if folder is None:
        for name, (X, y) in _packaged(suite).items():
            if not only or name in only:
                yield from (Case(name, seed, X, y, random_roles(suite, len(y), seed)) for seed in range(splits))
        return
    for path in sorted((folder / suite).glob("*.parquet")):
        if not only or path.stem in only:
            table = pd.read_parquet(path).sample(frac=1, random_state=0, ignore_index=True)  # files may be sorted
            roles = table.filter(regex="^_split")
            data = table.drop(columns=roles.columns)
            for split, column in enumerate(roles.columns[:splits]):
                yield Case(path.stem, split, data.iloc[:, :-1], data.iloc[:, -1], roles[column].to_numpy())


def _packaged(suite: str) -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    if suite == "regression":
        tables = {
            "diabetes": datasets.load_diabetes(return_X_y=True, scaled=False),
            "friedman1": datasets.make_friedman1(3000, noise=1.0, random_state=0),
            "friedman2": datasets.make_friedman2(3000, noise=60.0, random_state=0),
            "friedman3": datasets.make_friedman3(3000, noise=0.1, random_state=0),
            "low_rank": datasets.make_regression(3000, 40, effective_rank=5, noise=0.5, random_state=0),
        }
    elif suite == "classification":
        tables = {
            "breast_cancer": datasets.load_breast_cancer(return_X_y=True),
            "digits": datasets.load_digits(return_X_y=True),
            "wine": datasets.load_wine(return_X_y=True),
            "moons": datasets.make_moons(2000, noise=0.12, random_state=0),
            "clusters": datasets.make_classification(3000, 20, n_informative=6, n_classes=3, random_state=0),
        }
    else:
        raise SystemExit(f"No package ships {suite} tables. Name a folder that holds them.")
    return {name: (pd.DataFrame(X).add_prefix("x"), pd.Series(y, name="y")) for name, (X, y) in tables.items()}


def random_roles(suite: str, n_rows: int, seed: int) -> np.ndarray:
    role = np.full(n_rows, "U")
    role[: n_rows // 4] = "T"
    role[n_rows - np.clip(n_rows * 3 // 40, 30, 300 if suite == "regression" else 100) :] = "L"
    return np.random.default_rng(seed).permutation(role)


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


def documents(n_labeled: int, n_rows: int, n_classes: int, n_texts: int = 1) -> tuple[pd.DataFrame, pd.Series]:
    """Texts whose words follow Zipf's law, a little otherwise in each class. Returns the table and the truth."""
    rng, codes = np.random.default_rng(2027), np.arange(n_rows) % n_classes
    words = np.array([f"w{number}" for number in range(N_WORDS)], dtype=object)
    frequencies = rng.lognormal(0, 0.5, (n_classes, N_WORDS)) / np.arange(10, N_WORDS + 10)
    limits = np.cumsum(frequencies, axis=1) / frequencies.sum(axis=1, keepdims=True)
    table, truth = pd.DataFrame(), pd.Series(codes).map("kind {}".format)
    for number in range(n_texts):
        table[f"text_{number}"] = [" ".join(words[np.searchsorted(limits[c], rng.random(TEXT_LENGTH))]) for c in codes]
    return table.assign(y=truth.where(table.index < n_labeled)), truth


@dataclass(frozen=True)
class Usage:
    """Wall time, the peak memory of the largest process, and CPU time."""

    seconds: float
    gigabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        decimals = 1 + (self.seconds < 1) + (self.seconds < 0.1)
        return f"{self.seconds:.{decimals}f} s, {self.gigabytes:.2f} GB"


def time_program(*command: object, checkout: Path | None = None) -> tuple[Usage, str]:
    """What it took, and what it printed. With a `checkout`, the program is the one in its `.venv`, with its stores."""
    program, *arguments = map(str, command)
    environment = dict(os.environ)
    if checkout:
        program = str(checkout / ".venv" / "bin" / Path(program).name)
        environment |= {"PYTHONPATH": str(checkout), "FEWLABEL_HOME": str(Path(".fewlabel-beside").resolve())}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen([program, *arguments], stdout=output, stderr=output, env=environment)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{output.read()}")
        return Usage(seconds, usage.ru_maxrss / 2**20, usage.ru_utime + usage.ru_stime), output.read()


def time_command(*arguments: object, checkout: Path | None = None) -> Usage:
    """Of `fewlabel` with these arguments."""
    return time_program(FEWLABEL, *arguments, checkout=checkout)[0]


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
