"""What `fewlabel run` computes, without its stores and files."""

import pandas as pd

from ssl_core.estimators import FewLabelClassifier, FewLabelRegressor, TableEstimator
from ssl_core.evaluation.assessment import Assessment, assess
from ssl_core.evaluation.splits import split_by_ratio
from ssl_core.loop import drive


def new_estimator(task: str, method: str, seed: int = 0) -> TableEstimator:
    if task == "regression":
        return FewLabelRegressor(method, random_state=seed)
    return FewLabelClassifier(method, random_state=seed, unlabeled=None)


def assess_table(estimator: TableEstimator, X: pd.DataFrame, y: pd.Series) -> Assessment:
    """Fit `estimator`, and judge it."""
    problem = estimator.make_problem(X, y)
    state = drive(problem.method, problem.geometry, problem.start())
    return assess(
        estimator.finalize(problem, state), problem, state, split_by_ratio(X, y, estimator.task, None, seed=0)
    )
