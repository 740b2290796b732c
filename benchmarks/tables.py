"""Tables with fixed splits, for the scripts in this folder.

They come from scikit-learn or from a folder that you name. That folder holds `regression/`, `classification/`
or `two_views/`, with a Parquet file a table: the features, the target, and then columns `_split0`, `_split1`, ...
that mark each row L (labelled), U (unlabelled), T (test) or - (unused).
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets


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
                yield from (Case(name, seed, X, y, _roles(suite, len(y), seed)) for seed in range(splits))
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


def _roles(suite: str, n_rows: int, seed: int) -> np.ndarray:
    role = np.full(n_rows, "U")
    role[: n_rows // 4] = "T"
    role[n_rows - np.clip(n_rows * 3 // 40, 30, 300 if suite == "regression" else 100) :] = "L"
    return np.random.default_rng(seed).permutation(role)
