"""What `fewlabel run` computes, without its stores and files."""

import pandas as pd

from ssl_core.evaluation.assessment import Assessment, assess
from ssl_core.evaluation.splits import split_by_ratio
from ssl_core.front_doors import FewLabelClassifier, FewLabelRegressor, FrontDoor
from ssl_core.loop import drive


def new_door(task: str, method: str, seed: int = 0) -> FrontDoor:
    if task == "regression":
        return FewLabelRegressor(method, random_state=seed)
    return FewLabelClassifier(method, random_state=seed, unlabeled=None)


def assess_table(door: FrontDoor, X: pd.DataFrame, y: pd.Series) -> Assessment:
    """Fit `door`, and judge it."""
    problem = door.pose(X, y)
    state = drive(problem.method, problem.geometry, problem.start())
    return assess(door.conclude(problem, state), problem, state, split_by_ratio(X, y, door.task, None, seed=0))
