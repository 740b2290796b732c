"""Rank methods over data sets: Friedman's test, then Wilcoxon's with Holm's correction.

This is the procedure of Demšar (2006), with the pairwise tests that Benavoli, Corani and Mangili (2016) advise.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from ssl_core.utils.arrays import Array

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Ranking:
    """The methods in order, and which of their differences are more than chance.

    Attributes
    ----------
    mean_ranks : by method, the best first. Rank 1 is the lowest error on a data set.
    statistic, p_value : of Friedman's test that all methods are alike.
    pairs : a row for each two methods: `better` and `worse` by mean rank, `p`, `holm_p`, and whether they `differ`.
        None do unless Friedman's test is significant.
    """

    n_datasets: int
    mean_ranks: pd.Series
    statistic: float
    p_value: float
    pairs: pd.DataFrame

    @property
    def can_be_significant(self) -> bool:
        """Whether a method that beat another on every data set would be found to differ from it."""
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


def rank_methods(errors: pd.DataFrame) -> Ranking:
    """`errors` has a row for each data set and a column for each method, and its rows share a unit."""
    ranks = errors.rank(axis=1)
    mean_ranks = ranks.mean().sort_values(kind="stable")
    statistic, p_value = friedman(ranks.to_numpy())
    pairs = pd.DataFrame(combinations(mean_ranks.index, 2), columns=["better", "worse"])
    pairs["p"] = [_wilcoxon((errors[a] - errors[b]).to_numpy()) for a, b in pairs.itertuples(index=False)]
    pairs["holm_p"] = holm(pairs["p"].to_numpy())
    pairs["differ"] = (pairs["holm_p"] < SIGNIFICANCE) & (p_value < SIGNIFICANCE)
    return Ranking(len(errors), mean_ranks, statistic, p_value, pairs)


def friedman(ranks: Array) -> tuple[float, float]:
    """χ² with the correction for ties, and its p-value. Unlike SciPy's, it takes two methods too."""
    n_methods = ranks.shape[1]
    centred = ranks - (n_methods + 1) / 2
    statistic = (n_methods - 1) * (centred.sum(axis=0) ** 2).sum() / ((centred**2).sum() or 1)
    return float(statistic), float(stats.chi2.sf(statistic, n_methods - 1))


def holm(p_values: Array) -> Array:
    """Adjusted so that the chance of any false finding among them is at most the level that they are held to."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def _wilcoxon(differences: Array) -> float:
    differences = differences[differences != 0]
    return float(stats.wilcoxon(differences).pvalue) if len(differences) > 1 else 1.0
