"""Whether the columns beside each prediction keep their promises: the intervals, `confidence` and `label_next`.

    python benchmarks/answer_quality.py regression --method mssra [--folder TABLES]

`blank` is for the unlabelled rows of the run, and `new` for the test rows, through the saved predictor. For
regression they are the shares of the truths inside the 90% intervals. For classes they are the mean confidence less
the accuracy, and `ece` is the calibration error over five bins of the blank rows. `label_next` is the error after
labelling its top 20 rows and fitting again, as a ratio to the error after labelling 20 at random.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cases
from runs import assess_table, new_estimator

from ssl_core.estimators import TableEstimator

BATCH = 20


def measure(case: Case, estimator: TableEstimator, most_unlabeled: int, draws: int) -> dict[str, float]:
    role = np.where((case.role == "U") & (np.cumsum(case.role == "U") > most_unlabeled), "-", case.role)
    if "T" not in role:  # a transductive table: its last blank rows stand in for new ones
        role[np.flatnonzero(role == "U")[-(role == "U").sum() // 3 :]] = "T"
    X, y = Case(case.name, case.split, case.X, case.y, role).training()
    X_new, y_new, truth = case.X[role == "T"], case.y[role == "T"], case.y[X.index]
    assessment, blank = assess_table(estimator, X, y), y.isna().to_numpy()
    answers = assessment.answers.set_axis(X.index)[blank]
    figures = {"blank": promise(answers, truth[blank]), "new": promise(assessment.predictor.answer(X_new), y_new)}
    if estimator.task == "classification":
        gaps = answers["confidence"] - (answers["prediction"] == truth[blank])
        figures["ece"] = gaps.groupby(pd.qcut(answers["confidence"].rank(method="first"), 5)).mean().abs().mean()

    def error_with(rows: pd.Index) -> float:
        predicted = estimator.fit(X, truth.where(~blank | X.index.isin(rows))).predict(X_new)
        if estimator.task == "regression":
            return np.sqrt(np.mean((predicted - y_new) ** 2))
        return (np.sum(predicted != y_new) + 0.5) / len(y_new)  # so that a ratio of two errors is finite

    if draws:
        at_random = np.mean([error_with(answers.sample(BATCH, random_state=seed).index) for seed in range(draws)])
        figures["label_next"] = error_with(answers["label_next"].nsmallest(BATCH).index) / at_random
    return figures


def promise(answers: pd.DataFrame, truth: pd.Series) -> float:
    if "confidence" in answers:
        return answers["confidence"].mean() - (answers["prediction"] == truth).mean()
    return truth.between(answers["lower"], answers["upper"]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["regression", "classification"])
    parser.add_argument("--method", default="auto")
    parser.add_argument("--folder", type=Path, help="of tables, as harness.py describes")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--unlabeled", type=int, default=2000, help="the most unlabelled rows to use of a table")
    parser.add_argument("--draws", type=int, default=3, help="of 20 random rows; 0 leaves label_next out")
    options = parser.parse_args()
    estimator = new_estimator(options.task, options.method)
    rows = [
        {"table": case.name, **measure(case, estimator, options.unlabeled, options.draws)}
        for case in cases(options.task, options.folder, splits=options.splits)
    ]
    tables = pd.DataFrame(rows).groupby("table").mean()
    print(tables.round(3).to_string(), end="\n\n")
    for name, values in tables.drop(columns="label_next", errors="ignore").items():
        print(f"{name}: mean {values.mean():.3f}, from {values.min():.3f} to {values.max():.3f}")
    if options.draws:
        ratios = tables["label_next"]
        mean = np.exp(np.log(ratios).mean())
        print(f"label_next: geometric mean {mean:.3f}, better than random on {(ratios < 1).sum()} of {len(ratios)}")


if __name__ == "__main__":
    main()
