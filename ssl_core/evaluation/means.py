"""The mean of a partly measured target over the table's rows, by prediction-powered inference.

The model's mean on the blank rows is corrected by its mean error on held-out labels, and counts only as far as it
tracks those labels (Angelopoulos, Duchi and Zrnic 2023; Zrnic and Candès 2024).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import kolmogorov, stdtrit
lazy from sklearn.linear_model import LogisticRegression

from ssl_core.evaluation.verdict import variance_of_mean
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix, at_most, dense

FALSE_ALARM_RATE, SMALLEST_GAP = 0.01, 0.1
MOST_ROWS, MOST_FEATURES, MOST_REWEIGHTED = 2000, 1000, 5
FEWEST_UNITS, FEWEST_IN_A_GROUP = 10, 3
LARGEST_SHARE_OUTSIDE, N_STRATA = 0.1, 5
COLUMNS = ["mean", "lower", "upper", "labels_only_lower", "labels_only_upper"]


@dataclass(frozen=True)
class Sample:
    """Outputs are a measurement, or an indicator for each class.

    Attributes
    ----------
    labeled, blank : input rows.
    truth, held_out : (n_labeled, n_outputs) the labels, and what the model made of their rows without seeing them.
    answers : (n_blank, n_outputs) the model's.
    units : (n_labeled,) shared by labels that are no independent evidence.
    doubts : (n_labeled,) for censored labels, a deviation by which all of them may be off together.
    weights : (n_labeled,) how many blank rows each label stands for, if not equally many.
    is_valid : False if the labels cannot be made to stand for the blank rows.
    differing : the columns in which the labelled rows are no fair sample, or None if they are one.
    """

    labeled: Array
    blank: Array
    truth: Array
    held_out: Array
    answers: Array
    units: Array
    doubts: Array | None = None
    weights: Array | None = None
    is_valid: bool = True
    differing: tuple[str, ...] | None = None

    def checked(self, X_labeled: Matrix, X_blank: Matrix, features: Features, blank_rows_follow: bool) -> Self:
        """Test whether the labels are a fair sample, and weight them to be one if they are not.

        `X_blank` is the rows `at_most(blank, MOST_ROWS)`. Each feature and each answer has a Kolmogorov-Smirnov test.
        """
        if not len(self.blank):
            return self
        tested = at_most(np.flatnonzero(~features.of_kind("word")), MOST_FEATURES)
        answers = at_most(self.answers, MOST_ROWS)[:, : self.answers.shape[1] if self.answers.shape[1] <= 2 else 0]
        ours = np.hstack([dense(X_labeled[:, tested]), self.held_out[:, : answers.shape[1]]])
        theirs = np.hstack([dense(X_blank[:, tested]), answers])
        n_units = len(np.unique(self.units))
        gaps = _significant_gaps(at_most(ours, MOST_ROWS), theirs, min(n_units, MOST_ROWS))
        gaps[len(tested) :] *= np.ptp(self.held_out, axis=0).max() > 0 and self.truth.shape[1] == 1
        clearest = np.argsort(-gaps, kind="stable")[: min(np.count_nonzero(gaps), MOST_REWEIGHTED)]
        names = tuple(dict.fromkeys(features.sources[tested[i]] for i in clearest if i < len(tested)))
        if blank_rows_follow or n_units < min(FEWEST_UNITS, len(self.units) / 2):
            return replace(self, is_valid=False, differing=names)
        if not len(clearest):
            return self
        ours, theirs = ours[:, clearest], theirs[:, clearest]
        outside = np.maximum((theirs < ours.min(axis=0)).mean(axis=0), (theirs > ours.max(axis=0)).mean(axis=0)).max()
        weights = _stratum_weights(ours, theirs)
        is_valid = weights is not None and outside <= LARGEST_SHARE_OUTSIDE
        return replace(self, weights=weights, is_valid=bool(is_valid), differing=names)

    def means(self, level: float, groups: pd.Series | None = None) -> pd.DataFrame:
        """`COLUMNS` by output, or by group and output. `groups` has a value for every input row."""
        centred = self.held_out - self.held_out.mean(axis=0)
        tracking = (centred * self.truth).sum(axis=0) / np.maximum((centred**2).sum(axis=0), 1e-300)
        reliance = np.clip(tracking, 0, 1) if self.differing is None else np.ones_like(tracking)
        if groups is None:
            return self._estimate(np.arange(len(self.labeled)), np.arange(len(self.blank)), reliance, level)
        own = groups.iloc[np.concatenate([self.labeled, self.blank])].reset_index(drop=True)
        members = own.groupby(own, dropna=False, observed=True).indices
        n = len(self.labeled)
        parts = {
            key: self._estimate(rows[rows < n], rows[rows >= n] - n, reliance, level) for key, rows in members.items()
        }
        return pd.concat(parts.values(), keys=list(parts), names=[groups.name, None])

    def _estimate(self, labeled: Array, blank: Array, reliance: Array, level: float) -> pd.DataFrame:
        truth, n_rows = self.truth[labeled], len(labeled) + len(blank)
        if not len(blank):
            return pd.DataFrame(dict.fromkeys(COLUMNS, truth.mean(axis=0)))
        table = pd.DataFrame(np.nan, range(truth.shape[1]), COLUMNS)
        if not self.is_valid or len(np.unique(self.units[labeled])) < FEWEST_IN_A_GROUP:
            return table.assign(mean=(truth.sum(axis=0) + self.answers[blank].sum(axis=0)) / n_rows)
        weights = (
            np.ones(len(labeled))
            if self.weights is None
            else self.weights[labeled] / (self.weights[labeled].mean() or 1)
        )
        has_classes, share = truth.shape[1] > 1, len(blank) / n_rows

        doubt = 0.0 if self.doubts is None else self.doubts[labeled].mean()

        def interval(output: int, reliance: float) -> Array:
            errors = truth[:, output] - reliance * self.held_out[labeled, output]
            bias = np.mean(weights * errors)
            mean = truth[:, output].sum() / n_rows + share * (reliance * self.answers[blank, output].mean() + bias)
            variance, freedom = variance_of_mean(weights * (errors - bias), self.units[labeled])
            variance += has_classes / len(labeled) ** 2  # a run of right answers does not prove that none is wrong
            ends = mean + np.array([0, -1, 1]) * stdtrit(freedom, (1 + level) / 2) * np.sqrt(
                share * variance + doubt**2
            )
            return np.clip(ends, 0, 1) if has_classes else ends

        table[:] = [[*interval(output, relied), *interval(output, 0.0)[1:]] for output, relied in enumerate(reliance)]
        if has_classes:  # each class has relied on the model to its own degree
            table["mean"] = np.clip(table["mean"] / table["mean"].sum(), table["lower"], table["upper"])
        return table


def _significant_gaps(a: Array, b: Array, n_units: int) -> Array:
    """For each column, the largest gap between the two cumulative distributions, or 0 if chance explains it."""
    pooled = np.concatenate([a, b]).T
    order = np.argsort(pooled, axis=1)
    running = np.where(order < len(a), 1 / len(a), -1 / len(b)).cumsum(axis=1)[:, :-1]
    ends_a_tie = np.diff(np.take_along_axis(pooled, order, axis=1), axis=1) > 0
    gaps = np.abs(running * ends_a_tie).max(axis=1)
    chance = kolmogorov(gaps * np.sqrt(len(b) / (len(a) + len(b)) * n_units))
    return np.where((chance * len(gaps) < FALSE_ALARM_RATE) & (gaps >= SMALLEST_GAP), gaps, 0)


def _stratum_weights(labeled: Array, blank: Array) -> Array | None:
    """Blank rows for each labelled one, in strata of the propensity to be blank (Rosenbaum and Rubin 1983).

    None if a stratum has too few labels. The propensity is a logistic regression on ranks and their squares.
    """
    ranks = pd.DataFrame(np.concatenate([labeled, blank])).rank(pct=True).to_numpy() * 4 - 2
    inputs, is_blank = np.hstack([ranks, ranks**2]), np.arange(len(ranks)) >= len(labeled)
    propensity = LogisticRegression().fit(inputs, is_blank).decision_function(inputs)
    strata = np.searchsorted(np.quantile(propensity, np.arange(1, N_STRATA) / N_STRATA), propensity)
    n_labeled, n_blank = (np.bincount(strata[rows], minlength=N_STRATA) for rows in (~is_blank, is_blank))
    if (n_labeled[n_blank > 0] < FEWEST_IN_A_GROUP).any():
        return None
    return (n_blank / np.maximum(n_labeled, 1))[strata[~is_blank]]
