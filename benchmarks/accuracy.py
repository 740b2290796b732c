"""Errors of any methods on a suite of tables, beside a plain model on labels only.

    python benchmarks/accuracy.py classification --folder FOLDER
    python benchmarks/accuracy.py regression --methods graph coreg --twins
    python benchmarks/accuracy.py two_views --folder FOLDER --splits 10 --twins

A class is scored by the percentage of U that is wrong, and a measurement by RMSE on the test rows. `plain` is
scikit-learn's logistic or ridge regression, on standardised features. `FOLDER` is laid out as harness.py describes.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cases, command_line
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ssl_core import FewLabelClassifier, FewLabelRegressor

METHODS = {
    "classification": [
        "graph",
        "graph_net",
        "s3vm",
        "entropy",
        "cluster_label",
        "self_training",
        "gaussian_em",
        "plain",
    ],
    "regression": ["mssra", "graph", "coreg", "m5", "svr", "forest", "plain"],
    "two_views": ["auto", "co_em_svm", "co_em_nb", "co_training", "em_nb"],
}
LOWEST_PERCENTAGE = 0.5  # keeps one perfect score from deciding a geometric mean


def answers(case: Case, method: str, roles: str, regression: bool) -> np.ndarray:
    """For the rows that are scored, from a fit to the rows with these roles."""
    scored, given = case.role == ("T" if regression else "U"), case.role == "L"
    if method == "plain":
        numbers = pd.get_dummies(case.X, dtype=float)
        numbers = numbers.fillna(numbers.median())
        plain = make_pipeline(StandardScaler(), RidgeCV() if regression else LogisticRegression(max_iter=1000))
        return plain.fit(numbers[given], case.y[given]).predict(numbers[scored])
    X, y = case.training(roles)
    model = (FewLabelRegressor if regression else FewLabelClassifier)(method).fit(X, y)
    return model.predict(case.X[scored]) if regression or roles == "L" else model.transduction_[y.isna()]


def measure(case: Case, method: str, roles: str, regression: bool) -> dict[str, object]:
    started = time.process_time()
    found, truth = answers(case, method, roles, regression), case.y[case.role == ("T" if regression else "U")]
    error = np.sqrt(np.mean((found - truth) ** 2)) if regression else 100 * np.mean(found != truth)
    name = f"{method} twin" if roles == "L" else method
    return {"table": case.name, "method": name, "error": error, "seconds": time.process_time() - started}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("suite", choices=METHODS)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--only", nargs="+", default=(), metavar="TABLE")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--twins", action="store_true", help="also fit each method on labels only")
    args = parser.parse_args()
    methods, regression = args.methods or METHODS[args.suite], args.suite == "regression"
    fits = [(name, roles) for name in methods for roles in ("LU", "L")[: 1 + (args.twins and name != "plain")]]
    every_case = cases(args.suite, args.folder, args.only, args.splits)
    results = pd.DataFrame([measure(case, *fit, regression) for case in every_case for fit in fits])
    table = results.pivot_table("error", "table", "method", sort=False)
    logs = np.log(table if regression else table.clip(lower=LOWEST_PERCENTAGE)).mean()
    table.loc[f"ratio to {table.columns[-1]}"] = np.exp(logs - logs.iloc[-1])
    table.loc["CPU seconds"] = results.groupby("method")["seconds"].sum()
    print(table.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
