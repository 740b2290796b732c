"""What the cells of a study add up to, for the data sets of one task."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.evaluation.ranking import Ranking, rank_methods
from ssl_core.evaluation.verdict import NEGLIGIBLE_GAIN
from ssl_core.registry import Task

SPLIT = ["dataset", "ratio", "seed", "fold"]


@dataclass(frozen=True)
class Comparison:
    """Methods are compared only on the splits where all of them have a result, so none is spared a hard one.

    Attributes
    ----------
    by_ratio : mean error over seeds and folds, with a row for each (dataset, ratio) and a column for each method.
    errors : one score for each data set and method: the mean over all splits.
    twins : for each method, its `wins`, `ties` and `losses` against its twin over (dataset, ratio), its
        `median_gain`, its `worst_loss` as a share of the twin's error, and the `worst_dataset` and `worst_ratio`.
    ranking : None with fewer than two methods or data sets.
    n_incomplete : the splits that were left out because some method failed on them.
    """

    task: Task
    by_ratio: pd.DataFrame
    errors: pd.DataFrame
    twins: pd.DataFrame
    ranking: Ranking | None
    n_incomplete: int


def compare_methods(cells: pd.DataFrame, task: Task) -> Comparison | None:
    """`cells` has the columns of `SPLIT`, `method`, `error` and `labels_only_error`. A failed one has no error."""
    scored = cells.dropna(subset="error")
    methods, datasets = scored["method"].unique(), scored["dataset"].unique()
    shared = scored[scored.groupby(SPLIT, dropna=False)["error"].transform("size") == len(methods)]
    if shared.empty:
        return None
    means = shared.groupby(["dataset", "ratio", "method"])[["error", "labels_only_error"]].mean()
    by_ratio, twins = (means[name].unstack()[methods].reindex(datasets, level="dataset") for name in means)
    errors = shared.groupby(["dataset", "method"], sort=False)["error"].mean().unstack(sort=False)[methods]
    # Wilcoxon's test sets one data set's difference beside another's, and each RMSE has a unit of its own.
    unitless = errors.div(errors.mean(axis=1).replace(0, 1), axis=0) if task == "regression" else errors
    return Comparison(
        task=task,
        by_ratio=by_ratio,
        errors=errors,
        twins=_against_twins(by_ratio, twins),
        ranking=rank_methods(unitless.round(12)) if min(errors.shape) > 1 else None,
        n_incomplete=len(scored.drop_duplicates(SPLIT)) - len(shared) // len(methods),
    )


def _against_twins(errors: pd.DataFrame, twins: pd.DataFrame) -> pd.DataFrame:
    gains = (1 - errors / twins).fillna(0)  # two that make no error are tied
    table = pd.DataFrame(
        {
            "wins": (gains >= NEGLIGIBLE_GAIN).sum(),
            "ties": (gains.abs() < NEGLIGIBLE_GAIN).sum(),
            "losses": (gains <= -NEGLIGIBLE_GAIN).sum(),
            "median_gain": gains.median(),
            "worst_loss": np.maximum(-gains.min(), 0).round(9) + 0.0,
        }
    )
    places = pd.DataFrame(gains.idxmin().tolist(), table.index, ["worst_dataset", "worst_ratio"])
    return table.join(places[table["worst_loss"] > 0])
