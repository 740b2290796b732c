"""Rank methods over data sets: Friedman's test, then a post-hoc test of each pair.

This is the procedure of Demšar (2006), who uses Nemenyi's test. The default is Wilcoxon's with Holm's correction, which
Benavoli, Corani and Mangili (2016) advise because its answer for two methods does not depend on the others' results.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats

from ssl_core.utils.arrays import Array

type PostHoc = Literal["wilcoxon-holm", "nemenyi"]

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Ranking:
    """The methods in order, and which of their differences are more than chance.

    Attributes
    ----------
    mean_ranks : by method, the best first. Rank 1 is the lowest error on a data set.
    statistic, p_value : of Friedman's test that all methods are alike.
    pairs : a row for each two methods: `better` and `worse` by mean rank, Wilcoxon's `p`, `holm_p`, whether they
        `differ` by the test `post_hoc`, and `nemenyi_p`. None differ unless Friedman's test is significant.
    """

    n_datasets: int
    mean_ranks: pd.Series
    statistic: float
    p_value: float
    pairs: pd.DataFrame
    post_hoc: PostHoc = "wilcoxon-holm"

    @property
    def critical_difference(self) -> float:
        """The gap in mean rank beyond which Nemenyi's test tells two methods apart."""
        n_methods = len(self.mean_ranks)
        quantile = stats.studentized_range.isf(SIGNIFICANCE, n_methods, np.inf)
        return float(quantile * _rank_error(self.n_datasets, n_methods))

    @property
    def can_be_significant(self) -> bool:
        """Whether a method that beat another on every data set would be found to differ from it."""
        if self.post_hoc == "nemenyi":
            return self.critical_difference < len(self.mean_ranks) - 1
        return 2.0 ** (1 - self.n_datasets) * len(self.pairs) < SIGNIFICANCE

    def cliques(self) -> list[tuple[int, int]]:
        """The longest runs of methods among which no two differ, as first and last positions in `mean_ranks`."""
        names = self.mean_ranks.index
        differing = set(self.pairs.loc[self.pairs["differ"], ["better", "worse"]].itertuples(index=False, name=None))
        runs: list[tuple[int, int]] = []
        last = 0
        for first in range(len(names)):
            last = max(last, first)
            while last + 1 < len(names) and differing.isdisjoint((a, names[last + 1]) for a in names[first : last + 1]):
                last += 1
            if last > first and (not runs or last > runs[-1][1]):
                runs.append((first, last))
        return runs


def rank_methods(errors: pd.DataFrame, post_hoc: PostHoc = "wilcoxon-holm") -> Ranking:
    """`errors` has a row for each data set and a column for each method, and its rows share a unit."""
    mean_ranks = errors.rank(axis=1).mean().sort_values(kind="stable")
    statistic, p_value = _friedman(errors.to_numpy())
    pairs = pd.DataFrame(combinations(mean_ranks.index, 2), columns=["better", "worse"])
    pairs["p"] = [_wilcoxon((errors[a] - errors[b]).to_numpy()) for a, b in pairs.itertuples(index=False)]
    pairs["holm_p"] = holm(pairs["p"].to_numpy())
    gaps = mean_ranks[pairs["worse"]].to_numpy() - mean_ranks[pairs["better"]].to_numpy()
    nemenyi = stats.studentized_range.sf(gaps / _rank_error(*errors.shape), len(mean_ranks), np.inf)
    pairs["differ"] = np.maximum(nemenyi if post_hoc == "nemenyi" else pairs["holm_p"], p_value) < SIGNIFICANCE
    return Ranking(len(errors), mean_ranks, statistic, p_value, pairs.assign(nemenyi_p=nemenyi), post_hoc)


def holm(p_values: Array) -> Array:
    """Adjusted so that the chance of any false finding among them is at most the level that they are held to."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def _friedman(errors: Array) -> tuple[float, float]:
    """χ² with the correction for ties, and its p-value. For two methods it is the test of wins against losses."""
    if (errors == errors[:, :1]).all():
        return 0.0, 1.0
    if errors.shape[1] == 2:
        result = stats.chisquare([np.less(*errors.T).sum(), np.greater(*errors.T).sum()])
    else:
        result = stats.friedmanchisquare(*errors.T)
    return float(result.statistic), float(result.pvalue)


def _rank_error(n_datasets: int, n_methods: int) -> float:
    return np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))


def _wilcoxon(differences: Array) -> float:
    differences = differences[differences != 0]
    return float(stats.wilcoxon(differences).pvalue) if len(differences) > 1 else 1.0
