"""Whether a new model should replace the one in use, judged on labels that neither has been fitted on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.estimators import TableEstimator
from ssl_core.models.graph.weights import distinct_rows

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

    @property
    def challenger_wins(self) -> bool:
        return self.is_decided and self.challenger_error <= self.holder_error


def challenge(
    holder: TableEstimator, X_holder: pd.DataFrame, X: pd.DataFrame, y: pd.Series, out_of_fold: pd.Series
) -> Challenge:
    """`X_holder` are the rows that the holder had labels for, and `X` and `y` those that the challenger had.

    `out_of_fold` shares their index, and holds the challenger's held-out predictions.
    """
    new = X.index[_added_rows(holder, X_holder, X)].intersection(out_of_fold.index)
    if len(new) < FEWEST_NEW_LABELS:
        return Challenge(len(new))
    truth = y.loc[new].to_numpy()

    def error(predicted: np.ndarray) -> float:
        if holder.task == "classification":
            return float(np.mean(predicted != truth))
        return float(np.sqrt(np.mean((predicted - truth) ** 2)))

    return Challenge(len(new), error(out_of_fold.loc[new].to_numpy()), error(holder.predict(X.loc[new])))


def _added_rows(holder: TableEstimator, X_holder: pd.DataFrame, X: pd.DataFrame) -> np.ndarray:
    """A mask over `X`. Rows are matched by content, as a file may be sorted anew; further copies of one are new."""
    before, now = holder.encode(X_holder), holder.encode(X)
    stacked = sparse.vstack([before, now], format="csr") if sparse.issparse(now) else np.vstack([before, now])
    kinds = distinct_rows(stacked)[0]
    known = np.bincount(kinds[: len(X_holder)], minlength=len(kinds))
    current = kinds[len(X_holder) :]
    return pd.Series(current).groupby(current).cumcount().to_numpy() >= known[current]
