"""What the cells of a study add up to, for the data sets of one task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ssl_core.evaluation.measurement import USUAL_METRICS
from ssl_core.evaluation.ranking import PostHoc, Ranking, rank_methods
from ssl_core.evaluation.verdict import NEGLIGIBLE_GAIN
from ssl_core.registry import Task

SPLIT = ["dataset", "ratio", "seed", "fold"]


@dataclass(frozen=True)
class Comparison:
    """Methods are compared only on the splits where all of them have a result, so none is spared a hard one.

    Attributes
    ----------
    cells : those splits' cells.
    metrics : the columns of `cells` to report. The first is the error.
    baseline : the method that the others' wins and losses are counted against.
    n_incomplete : the splits that were left out because some method failed on them.
    """

    task: Task
    cells: pd.DataFrame
    metrics: list[str]
    baseline: str
    post_hoc: PostHoc
    n_incomplete: int

    def table(self, metric: str, statistic: str = "mean", by: Sequence[str] = ("dataset", "ratio")) -> pd.DataFrame:
        """A statistic over the splits, with a column for each method."""
        values = self.cells.groupby([*by, "method"])[metric].agg(statistic).unstack()
        rows = self.cells["dataset"].unique()
        return values[self.cells["method"].unique()].reindex(rows, level="dataset" if len(by) > 1 else None)

    @cached_property
    def by_ratio(self) -> pd.DataFrame:
        """The mean error for each (dataset, ratio) and method."""
        return self.table("error")

    @cached_property
    def errors(self) -> pd.DataFrame:
        """One score for each data set and method: the mean error over all splits."""
        return self.table("error", by=["dataset"])

    @cached_property
    def ranking(self) -> Ranking | None:
        """Over all ratios. It takes two methods and two data sets."""
        return self._rank(self.errors)

    @cached_property
    def rankings(self) -> dict[float, Ranking]:
        """For each ratio that has one."""
        rankings = {ratio: self._rank(errors) for ratio, errors in self.by_ratio.groupby("ratio")}
        return {ratio: ranking for ratio, ranking in rankings.items() if ranking}

    @cached_property
    def twins(self) -> pd.DataFrame:
        """Each method's record against its twin over (dataset, ratio), its median gain, and its worst loss."""
        gains = _gains(self.by_ratio, self.table("labels_only_error"))
        table = _record(gains).assign(median_gain=gains.median(), worst_loss=np.maximum(-gains.min(), 0).round(9) + 0.0)
        places = pd.DataFrame(gains.idxmin().tolist(), table.index, ["worst_dataset", "worst_ratio"])
        return table.join(places[table["worst_loss"] > 0])

    @cached_property
    def wins(self) -> pd.DataFrame:
        """For each (ratio, method), its record against the baseline over the data sets."""
        gains = _gains(self.by_ratio.drop(columns=self.baseline), self.by_ratio[self.baseline])
        return pd.concat({ratio: _record(part) for ratio, part in gains.groupby("ratio")}, names=["ratio"])

    def _rank(self, errors: pd.DataFrame) -> Ranking | None:
        if self.task == "regression":  # Wilcoxon's test sets one data set's difference beside another's
            errors = errors.div(errors.mean(axis=1).replace(0, 1), axis=0)
        return rank_methods(errors.round(12), self.post_hoc) if min(errors.shape) > 1 else None


def compare_methods(
    cells: pd.DataFrame,
    task: Task,
    further_metrics: Sequence[str] = (),
    baseline: str | None = None,
    post_hoc: PostHoc = "wilcoxon-holm",
) -> Comparison | None:
    """`cells` has the columns of `SPLIT`, `method`, `error`, `labels_only_error` and other metrics.

    A cell that failed has no error. Where `baseline` has no result, the first method takes its place.
    """
    scored = cells.dropna(subset="error")
    methods = scored["method"].unique().tolist()
    shared = scored[scored.groupby(SPLIT, dropna=False)["error"].transform("size") == len(methods)]
    if shared.empty:
        return None
    shared = shared.assign(**{USUAL_METRICS[task][0]: shared["error"]})
    wanted = dict.fromkeys([*USUAL_METRICS[task], *further_metrics])
    metrics = [metric for metric in wanted if metric in shared and shared[metric].notna().any()]
    n_incomplete = len(scored.drop_duplicates(SPLIT)) - len(shared) // len(methods)
    chosen = baseline if baseline and baseline in methods else methods[0]
    return Comparison(task, shared, metrics, chosen, post_hoc, n_incomplete)


def _gains(errors: pd.DataFrame, rival: pd.DataFrame | pd.Series) -> pd.DataFrame:
    return (1 - errors.div(rival, axis=0)).fillna(0)  # two that make no error are tied


def _record(gains: pd.DataFrame) -> pd.DataFrame:
    wins, losses = (gains >= NEGLIGIBLE_GAIN).sum(), (gains <= -NEGLIGIBLE_GAIN).sum()
    return pd.DataFrame({"wins": wins, "ties": len(gains) - wins - losses, "losses": losses})
