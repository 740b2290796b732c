"""Whether a new model should replace the one in use, judged on labels that neither has been fitted on."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.estimators import TableEstimator
from ssl_core.models.graph.weights import distinct_rows
from ssl_core.utils.arrays import stack_rows

FEWEST_NEW_LABELS = 10


@dataclass(frozen=True)
class Challenge:
    """The two models' errors (RMSE, or the error rate) on the labels that were added since the holder was trained."""

    n_new: int
    challenger_error: float = np.nan
    holder_error: float = np.nan

    @property
    def is_decided(self) -> bool:
        return self.n_new >= FEWEST_NEW_LABELS


def is_better(challenges: Iterable[Challenge]) -> bool:
    """Whether the challenger is at least as good, with each target counted by the relative change in its error."""
    errors = np.array([(of.challenger_error, of.holder_error) for of in challenges])
    return bool(np.sum((errors[:, 0] - errors[:, 1]) / np.maximum(errors.sum(axis=1), np.finfo(float).tiny)) <= 0)


def challenge(holder: TableEstimator, X_holder: pd.DataFrame, X: pd.DataFrame, out_of_fold: pd.DataFrame) -> Challenge:
    """`X_holder` are the rows that the holder had labels for, and `X` those that the challenger had.

    `out_of_fold` shares their index, and holds the `label` and the challenger's held-out `prediction`.
    """
    new = X.index[_added_rows(holder, X_holder, X)].intersection(out_of_fold.index)
    if len(new) < FEWEST_NEW_LABELS:
        return Challenge(len(new))
    truth = out_of_fold.loc[new, "label"].to_numpy()

    def error(predicted: np.ndarray) -> float:
        if holder.task == "classification":
            return float(np.mean(predicted != truth))
        return float(np.sqrt(np.mean((predicted - truth) ** 2)))

    return Challenge(len(new), error(out_of_fold.loc[new, "prediction"].to_numpy()), error(holder.predict(X.loc[new])))


def _added_rows(holder: TableEstimator, X_holder: pd.DataFrame, X: pd.DataFrame) -> np.ndarray:
    """A mask over `X`. Rows are matched by content, as a file may be sorted anew; further copies of one are new."""
    before, now = holder.encode(X_holder), holder.encode(X)
    stacked = stack_rows(before, now)
    kinds = distinct_rows(stacked)[0]
    known = np.bincount(kinds[: len(X_holder)], minlength=len(kinds))
    current = kinds[len(X_holder) :]
    return pd.Series(current).groupby(current).cumcount().to_numpy() >= known[current]
