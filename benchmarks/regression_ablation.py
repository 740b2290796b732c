"""What each part of `auto` for regression is worth: the test RMSE without it, as a ratio to the RMSE with it.

    uv run python benchmarks/regression_ablation.py [FOLDER]...

Each table is fitted once. Every variant then weighs the same members anew, on their held-out errors. Above 1, the
part helps. A folder's tables count in two halves, by alternate names; with no folder, the tables are generated
or come from scikit-learn. The `structured` tables are always generated, with the clusters, curves and hidden
factors that unlabelled rows can reveal.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cases

from ssl_core import FewLabelRegressor
from ssl_core.loop import drive
from ssl_core.regression.committee.roster import ALL_ROWS, LABELS_ONLY, PSEUDO_LABELS, ROSTER
from ssl_core.regression.committee.stacking import admit_newcomers
from ssl_core.utils.parallel import serial_blas

SEATS = pd.DataFrame([(name, source) for source in ROSTER for name in ROSTER[source]], columns=["name", "source"])


@dataclass(frozen=True)
class Record:
    """Every member's (n_labels, n_members) held-out errors and (n_test_rows, n_members) test errors."""

    held_out: np.ndarray
    test: np.ndarray
    seed: int

    @classmethod
    def of(cls, case: Case) -> Record:
        estimator = FewLabelRegressor("auto")
        problem = estimator.make_problem(*case.training())
        state = drive(problem.method, problem.geometry, problem.start())
        X, truth = estimator.encode(case.X[case.role == "T"]), case.y[case.role == "T"].to_numpy()
        with serial_blas():
            everyone = replace(state, arrays={**state.arrays, "weights": np.ones(len(SEATS))})
            members = problem.method.finish(problem.geometry, everyone).members().values()
            test = np.column_stack([member.predict(X) - truth for member in members])
        return cls(state.arrays["errors"].T, test, int(state.arrays["seed"]))

    def weighted(self, seated: pd.Series) -> np.ndarray:
        weights, columns = np.empty(0), []
        for _, newcomers in SEATS[seated].groupby("source", sort=False):
            columns += list(newcomers.index)
            weights = admit_newcomers(self.held_out[:, columns], weights, self.seed)
        return self.test[:, columns] @ weights


def variants() -> dict[str, Callable[[Record], np.ndarray]]:
    seatings = {"auto": SEATS.source.notna()}
    seatings |= {f"without {name} ({source})": SEATS.index != seat for seat, name, source in SEATS.itertuples()}
    seatings["without any process"] = ~SEATS.name.str.contains("process")
    seatings["without any tree"] = ~SEATS.name.str.contains("boosting|trees")
    seatings["without any network"] = ~SEATS.name.str.contains("network")
    seatings[f"without {ALL_ROWS} and {PSEUDO_LABELS}"] = SEATS.source == LABELS_ONLY
    return {name: lambda record, seated=seated: record.weighted(seated) for name, seated in seatings.items()} | {
        "with equal weights": lambda record: record.test.mean(axis=1),
        "with the best member alone": lambda record: record.test[:, np.linalg.norm(record.held_out, axis=0).argmin()],
    }


def structured_cases() -> Iterator[Case]:
    n = 2500
    role = np.repeat(["L", "U", "T"], [50, 1450, 1000])
    for split in range(3):
        random = np.random.default_rng(100 + split)
        turn, cluster = random.uniform(np.pi, 7 * np.pi, n), random.integers(12, size=n)
        place, factors, amounts = random.uniform(-1, 1, (n, 2)), random.normal(size=(n, 5)), random.random((n, 8))
        peaks = np.exp(-(((np.linspace(0, 1, 1000) - random.random((8, 1))) / random.uniform(0.03, 0.15, (8, 1))) ** 2))
        tables = {
            "spiral": (turn[:, None] * np.column_stack([np.cos(turn), np.sin(turn)]), 0.2, turn),
            "clusters": (random.normal(0, 1.2, (12, 20))[cluster], 1.0, random.normal(size=12)[cluster]),
            "sheet": (np.sin(place @ random.normal(0, 4, (2, 30))), 0.2, place[:, 0] + place[:, 1] ** 2),
            "factors": (factors @ random.normal(size=(5, 300)), 3.0, factors[:, 0] + np.sin(factors[:, 1])),
            "spectra": (amounts @ peaks, 0.1, 3 * amounts[:, 0] + amounts[:, 1] ** 2),
        }
        for name, (X, noise, y) in tables.items():
            features = pd.DataFrame(random.normal(X, noise)).add_prefix("x")
            yield Case(name, split, features, pd.Series(random.normal(y, 0.1)), role)


def records(folders: list[Path]) -> Iterator[tuple[str, str, Record]]:
    """The group, the table's name, and the record of each split."""
    for folder in folders:
        names: dict[str, int] = {}
        for case in cases("regression", folder):
            half = names.setdefault(case.name, len(names)) % 2
            yield f"{folder.name} {'AB'[half]}", case.name, Record.of(case)
    if not folders:
        yield from (("packaged", case.name, Record.of(case)) for case in cases("regression"))
    yield from (("structured", case.name, Record.of(case)) for case in structured_cases())


def ablation(results: Iterator[tuple[str, str, Record]]) -> pd.DataFrame:
    """Geometric means over each group's tables."""
    rows = [
        {"group": group, "table": table} | {name: np.sqrt(np.mean(of(record) ** 2)) for name, of in variants().items()}
        for group, table, record in results
    ]
    rmse = pd.DataFrame(rows).groupby(["group", "table"]).mean()
    return np.exp(np.log(rmse.div(rmse.pop("auto"), axis=0)).groupby("group").mean()).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="laid out as benchmarks/harness.py describes")
    print(ablation(records(parser.parse_args().folders)).round(3).to_string())
