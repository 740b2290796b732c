"""Error rates of the single-view classifiers on the unlabelled rows, beside logistic regression on labels only.

    python benchmarks/classification_accuracy.py [FOLDER] [--methods graph s3vm] [--splits 3]

`FOLDER` is laid out as `tables.py` describes. The last line is each method's slowest fit, in seconds of CPU.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import Case, cases

from ssl_core import FewLabelClassifier

METHODS = ["graph", "graph_net", "s3vm", "entropy", "cluster_label", "self_training", "gaussian_em"]
LOWEST_ERROR = 0.005  # keeps one perfect score from deciding a geometric mean


def fill_in(method: str, X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    if method != "logistic":
        return FewLabelClassifier(method).fit(X, y).transduction_
    numbers = pd.get_dummies(X, dtype=float)
    numbers = numbers.fillna(numbers.median())
    peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return peer.fit(numbers[y.notna()], y.dropna()).predict(numbers)


def measure(method: str, case: Case) -> dict[str, object]:
    X, y = case.training()
    start = time.process_time()
    wrong = fill_in(method, X, y) != case.y[X.index]
    seconds = time.process_time() - start
    return {"table": case.name, "method": method, "error": wrong[y.isna()].mean(), "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    methods = [*args.methods, "logistic"]
    every_case = cases("classification", args.folder, splits=args.splits)
    results = pd.DataFrame([measure(method, case) for case in every_case for method in methods])
    errors = results.pivot_table("error", "table", "method")[methods]
    logs = np.log(errors.clip(lower=LOWEST_ERROR))
    table = 100 * errors
    table.loc["ratio to logistic"] = np.exp(logs.mean() - logs["logistic"].mean())
    table.loc["slowest fit"] = results.groupby("method")["seconds"].max()
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
