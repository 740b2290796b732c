"""The CPU time that the verdict, the intervals and the report add to a fit, on tables of several shapes.

python benchmarks/assessment_speed.py --method mssra [--shape ROWS FEATURES LABELS]
"""

import argparse
from time import process_time

import numpy as np
import pandas as pd
from runs import new_estimator

from ssl_core.evaluation.assessment import assess
from ssl_core.evaluation.splits import split_by_ratio
from ssl_core.loop import drive
from ssl_core.report.run import render_run_report

SHAPES = [(1500, 10, 150), (30_000, 20, 300), (300_000, 20, 300), (2000, 1000, 100)]


def timed(task: str, method: str, n_rows: int, n_features: int, n_labeled: int) -> list[float]:
    """For the fit, the assessment and the report."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_features))).add_prefix("x")
    y = X["x0"] + np.sin(2 * X["x1"]) + rng.normal(0, 0.3, n_rows)
    y = (y if task == "regression" else y.gt(0).astype(float)).where(y.index < n_labeled)
    estimator, moments = new_estimator(task, method), [process_time()]
    problem = estimator.make_problem(X, y)
    state = drive(problem.method, problem.geometry, problem.start())
    estimator.finalize(problem, state)
    moments.append(process_time())
    split = split_by_ratio(X, y, estimator.task, None, seed=0)
    assessment = assess(estimator, problem, state, split)
    moments.append(process_time())
    summary = dict.fromkeys(["run_id", "task", "method", "n_labeled", "n_unlabeled", "iterations", "stop_reason"], "")
    summary["reading_notes"] = []
    render_run_report(title="", summary=summary, history=[], split=split, assessment=assessment)
    return np.diff([*moments, process_time()]).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--task", choices=["regression", "classification"], default="regression")
    parser.add_argument("--method", default="mssra")
    parser.add_argument("--shape", type=int, nargs=3, action="append", metavar=("ROWS", "FEATURES", "LABELS"))
    options = parser.parse_args()
    timed(options.task, options.method, 100, 3, 30)  # imports, and numba's cache
    for shape in options.shape or SHAPES:
        fit, assessment, report = timed(options.task, options.method, *shape)
        size = "{:,} rows × {:,} features, {:,} labels".format(*shape)
        print(f"{size}: fit {fit:.2f} s, assessment {assessment:.2f} s, report {report:.2f} s", flush=True)


if __name__ == "__main__":
    main()
