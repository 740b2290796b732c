"""An iteration's enlarged labelled set, as the table that goes to MLflow."""

import numpy as np
import pandas as pd

from ssl_core.loop import State
from ssl_core.stages import Learner

OWN_COLUMNS = ("_row", "_iteration", "_score", "_weight")


def labeled_set(state: State, learner: Learner) -> pd.DataFrame:
    """`_row` is the position in the input. Soft labels cover all of U, so they go without the features."""
    split, target, target_name = learner.split, learner.problem.target, learner.split.truth.name
    rows = np.flatnonzero(state.labeled)
    labels = state.labels[rows] if target.classes is None else target.classes[state.labels[rows].astype(int)]
    if state.soft and state.iteration:
        table = pd.DataFrame({target_name: labels})
        ours = {"_weight": np.where(state.given[rows], 1.0, state.scores[rows])}
    else:
        table = split.X_train.iloc[rows].reset_index(drop=True)
        table[target_name] = labels
        ours = {"_iteration": state.joined[rows], "_score": state.scores[rows]}
    table = table.rename(columns={name: stored_name(name) for name in OWN_COLUMNS}).assign(**ours)
    table.insert(0, "_row", split.train[rows])
    return table


def stored_name(column: str) -> str:
    """The name under which an input column is stored."""
    return f"{column} (input)" if column in OWN_COLUMNS else column
