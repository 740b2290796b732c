"""Check the forecast for twice the labels: fit again with them, and score on the rows that are left.

python benchmarks/forecast.py regression classification --folder TABLES
"""

import time
from pathlib import Path

import numpy as np
from harness import Case, cases, command_line, print_heading, print_row

from ssl_core import FewLabelClassifier, FewLabelRegressor, fill

TOLERANCE = 0.15


def true_error(case: Case, task: str, rows: np.ndarray, n_labels: int) -> float:
    """With the labels of the first of `rows`."""
    estimator = FewLabelRegressor() if task == "regression" else FewLabelClassifier()
    estimator.fit(case.X.iloc[rows], case.y.iloc[rows].where(np.arange(len(rows)) < n_labels))
    others = np.setdiff1d(np.flatnonzero(case.role != "-"), rows[:n_labels])
    answers, truth = estimator.predict(case.X.iloc[others]), case.y.iloc[others].to_numpy()
    return float(np.sqrt(np.mean((answers - truth) ** 2)) if task == "regression" else np.mean(answers != truth))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("tasks", nargs="+", choices=["regression", "classification"])
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", nargs="+", default=())
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rows", type=int, default=1500, help="the most rows to learn from")
    arguments = parser.parse_args()
    print_heading("Table", "Labels", "Error", "Forecast", "True", "Miss", "Report, CPU s")
    misses, n_runs = [], 0
    for task in arguments.tasks:
        for case in cases(task, arguments.folder, arguments.only, arguments.splits):
            rows = np.concatenate([np.flatnonzero(case.role == role) for role in "LU"])[: arguments.rows]
            table = case.X.assign(label=case.y.where(case.role == "L")).iloc[rows]
            result, n_runs = fill(table, "label", task=task), n_runs + 1
            if forecast := (summary := result.summary)["forecast"]:
                true = true_error(case, task, rows, summary["n_labeled"] + forecast["more_labels"])
                misses.append(forecast["error"] / true - 1)
                started = time.process_time()
                result.report_html()
                errors = (f"{error:.4g}" for error in (summary["metrics"]["error"], forecast["error"], true))
                seconds = f"{time.process_time() - started:.2f}"
                print_row(case.name, summary["n_labeled"], *errors, f"{misses[-1]:+.0%}", seconds)
    n_close = sum(abs(miss) <= TOLERANCE for miss in misses)
    print(f"\n{len(misses)} of {n_runs} runs gave a forecast, and {n_close} of those were within {TOLERANCE:.0%}.")


if __name__ == "__main__":
    main()
