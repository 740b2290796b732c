"""The two-view methods on tables of text, on numeric views, and on many documents.

python benchmarks/two_views.py tables --folder FOLDER           laid out as tables.py says
python benchmarks/two_views.py digits [--method co_em_svm]      needs: uv pip install --no-deps mvlearn
python benchmarks/two_views.py documents [--method co_em_svm] [--rows 100000]
"""

import argparse
import resource
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from packaged_tables import multiple_features, roles
from tables import cases

from ssl_core import FewLabelClassifier

METHODS = ("co_em_svm", "co_em_nb", "co_training", "em_nb", "auto")
FAMILIES = ("fou", "fac", "kar", "pix", "zer")
N_WORDS, TEXT_LENGTH = 40_000, 100


def tables(folder: Path) -> None:
    """Each method's mean error on U, its twin's, and the seconds of a fit, encoding included."""
    rows = []
    for case in cases("two_views", folder, splits=10):
        hidden = case.role == "U"
        for method in METHODS:
            start = time.perf_counter()
            model = FewLabelClassifier(method).fit(*case.training())
            row = {"table": case.name, "method": method, "seconds": time.perf_counter() - start}
            row["error"] = 1 - model.score(case.X[hidden], case.y[hidden])
            rows.append(row | {"twin": 1 - model.fit(*case.training("L")).score(case.X[hidden], case.y[hidden])})
    print(pd.DataFrame(rows).groupby(["table", "method"]).mean().round(3).to_string())


def digits(method: str, n_splits: int) -> None:
    """Each pair of feature families of the UCI Multiple Features digits, with 5 labels a class."""
    families, rows = {family: multiple_features(family) for family in FAMILIES}, []
    for first, second in combinations(FAMILIES, 2):
        X, y = pd.concat([families[first][0], families[second][0]], axis=1), families[first][1]
        for seed in range(n_splits):
            given = roles(y, 50, seed) == "L"
            model = FewLabelClassifier(method, views=[[f"{first}_*"], [f"{second}_*"]])
            error = np.mean(model.fit(X, y.where(given)).transduction_[~given] != y[~given])
            twin = 1 - model.fit(X[given], y[given]).score(X[~given], y[~given])
            rows.append({"views": f"{first} + {second}", "error": error, "twin": twin})
    table = pd.DataFrame(rows).groupby("views", sort=False).mean()
    print(table.assign(ratio=table["error"] / table["twin"]).round(3).to_string())


def documents(method: str, n_rows: int) -> None:
    """Two generated texts a row, 20 labels, and the whole process's peak memory."""
    rng, truth = np.random.default_rng(0), np.arange(n_rows) % 2
    words = np.array([f"w{number}" for number in range(N_WORDS)], dtype=object)
    frequencies = rng.lognormal(0, 0.5, (2, N_WORDS)) / np.arange(10, N_WORDS + 10)
    limits = np.cumsum(frequencies, axis=1) / frequencies.sum(axis=1, keepdims=True)
    table = pd.DataFrame(
        {
            column: [" ".join(words[np.searchsorted(limits[code], rng.random(TEXT_LENGTH))]) for code in truth]
            for column in ("page", "links")
        }
    )
    start, start_cpu = time.perf_counter(), time.process_time()
    model = FewLabelClassifier(method).fit(table, np.where(np.arange(n_rows) < 20, truth, np.nan))
    print(
        f"{method}, {n_rows:,} documents: {time.perf_counter() - start:.1f} s "
        f"({time.process_time() - start_cpu:.1f} s of CPU), "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB, "
        f"error {np.mean(model.transduction_ != truth):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["tables", "digits", "documents"])
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--method", choices=METHODS, default=METHODS[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    if args.what == "tables":
        tables(args.folder)
    elif args.what == "digits":
        digits(args.method, args.splits)
    else:
        documents(args.method, args.rows)


if __name__ == "__main__":
    main()
