"""Look at the labels before a method learns from them: slipped decimal points, detection limits, and drift.

A quick kernel ridge regression, cross-validated, stands in for the model that does not exist yet.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtri, ndtri_exp, stdtr

from ssl_core.models.kernels import Kernel, fit_ridge, squared_distances
from ssl_core.preprocessing.columns import Kind, LeftOut
from ssl_core.preprocessing.encoding import Encoder
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import fit_scaling
from ssl_core.preprocessing.targets import Target
from ssl_core.utils.arrays import Array, Matrix, at_most, dense, evenly_spaced

N_FOLDS, MOST_LANDMARKS, MOST_LINEAR_FEATURES = 10, 200, 100
LINE_WEIGHT = 6.0
PENALTIES = (30.0, 3.0, 0.3, 0.03, 0.003)
FEWEST_LABELS = 12
OUTLYING, UNEXPLAINED, ABSURD = 4.0, 6.0, 20.0
"""In robust deviations: of the labels, of the stand-in's errors, and of the labels again."""
SMALLEST_SLIP, LONELY = np.log(3), 8.0
N_IMPUTATIONS, N_DRAWS = 8, 25
N_PERIODS, DRIFT_LEVEL, MOST_DRIFT_ROWS = 20, 0.002, 2000
SEEN_SHARE = 0.1


@dataclass(frozen=True)
class StandIn:
    """A Matérn kernel beside a straight line, as features of some rows."""

    points: Array

    @classmethod
    def of(cls, X: Matrix, features: Features) -> Self:
        scaled = fit_scaling(X, features).apply(X)
        landmarks = scaled[evenly_spaced(X.shape[0], MOST_LANDMARKS)]
        size = np.sqrt(np.mean(np.abs(squared_distances(landmarks, landmarks)))) or 1.0
        parts = [Kernel(landmarks, 1.5 / size, 3).nystroem(scaled)[0]]
        if X.shape[1] <= MOST_LINEAR_FEATURES:
            parts.append(dense(scaled) * LINE_WEIGHT / size)
        return cls(np.hstack(parts))

    def held_out(self, y: Array, trusted: Array | float = 1.0) -> Array:
        """Each row's `y`, as predicted from the other trusted rows under the penalty that does so best."""
        tries = (self.held_out_with(penalty, y, trusted) for penalty in PENALTIES)
        return min(tries, key=lambda answers: np.sum(np.abs(answers - y).T * trusted))

    def held_out_with(self, penalty: float, y: Array, trusted: Array | float = 1.0) -> Array:
        folds, answers = np.random.default_rng(0).permutation(len(y)) % N_FOLDS, np.empty_like(y)
        weights = (folds != np.arange(N_FOLDS)[:, None]) * np.float64(trusted)
        for fold, fit in enumerate(fit_ridge(self.points, y, weights, penalty)):
            answers[folds == fold] = self.points[folds == fold] @ fit.matrix + fit.shift
        return answers


def find_slips(X: Matrix, features: Features, y: Array) -> Array:
    """The rows whose label would wreck a fit: it is far from all others, and nothing about its row explains that.

    An amount is judged by its logarithm, on which the large values of a long tail are nothing special.
    """
    rows = np.flatnonzero(~np.isnan(y))
    values = y[rows]
    bottom, middle, top = np.quantile(values, [0.1, 0.5, 0.9])
    if len(rows) < FEWEST_LABELS or not bottom < top:
        return rows[:0]
    distances = (values - middle) / ((top - bottom) / (2 * ndtri(0.9)))
    if not (outlying := np.abs(distances) > OUTLYING).any():
        return rows[:0]
    is_amount = bottom >= 0 and middle > 0
    scaled = np.log(np.maximum(values, 0) + (bottom / 2 or middle / 10)) if is_amount else values
    expected = StandIn.of(X[rows], features).held_out(scaled, ~outlying)
    errors = np.abs(scaled - expected)
    usual = np.quantile(errors[~outlying & (expected >= np.median(expected[~outlying]))], 0.8) / ndtri(0.9)
    if is_amount:
        outlying &= np.where(distances > 0, errors > SMALLEST_SLIP, distances < -ABSURD)
    else:
        outlying &= np.abs(distances) > UNEXPLAINED
    foreseen = _foreseen(distances, expected) | _foreseen(-distances, -expected)
    slips = outlying & ~foreseen & (errors > UNEXPLAINED * usual)
    # Where several labels have slipped, it takes less to believe it of another.
    return rows[outlying & (errors > UNEXPLAINED / 2 * usual) if slips.sum() > 1 else slips]


def _foreseen(distances: Array, expected: Array) -> Array:
    """The largest labels, if most of them are on the rows where the largest were expected. Slips fall anywhere."""
    extreme = distances > OUTLYING
    foreseen = extreme & (expected >= np.sort(expected)[-min(2 * int(extreme.sum()) + 1, len(expected))])
    alone = distances > LONELY * max(np.sort(distances)[-2], 1)
    return foreseen & ~alone & (foreseen.sum() > 0.6 * extreme.sum())


def impute_censored(X: Matrix, features: Features, target: Target) -> Array:
    """The values, with each censored one at its expectation beyond its limit (Tobin 1958; Schmee and Hahn 1979)."""
    assert target.censoring is not None
    rows = np.flatnonzero(~np.isnan(target.values))
    limits, censoring, stand_in = target.values[rows], target.censoring[rows], StandIn.of(X[rows], features)
    imputed, tries = limits, [(np.inf, limits)]
    # The stiffest fit comes first: a supple one would learn the limit as a plateau, and never leave it.
    for penalty in PENALTIES if len(rows) >= N_FOLDS else ():
        for _ in range(N_IMPUTATIONS):
            expected = stand_in.held_out_with(penalty, imputed)
            imputed = plausible_values(limits, censoring, expected).mean(axis=0)
        misses = np.where(censoring * (expected - limits) > 0, 0, expected - limits)
        tries.append((np.sum(misses**2), imputed))
    imputed = min(tries, key=lambda attempt: attempt[0])[1]
    values = target.values.copy()
    values[rows] = imputed
    return values


def plausible_values(limits: Array, censoring: Array, expected: Array, slope_doubt: float = 0.0) -> Array:
    """(n_draws, n_rows) equally likely values: the measured ones, and beyond each limit those of a normal error.

    The error's deviation is the one under which all labels, censored ones included, are most likely. No label checks
    how far past a limit a row is expected, so the share `slope_doubt` of that distance adds to it.
    """
    censored, values = censoring != 0, np.tile(limits, (N_DRAWS, 1))
    sides, centres, shares = censoring[censored], expected[censored], (np.arange(N_DRAWS)[:, None] + 0.5) / N_DRAWS
    depths = sides * (centres - limits[censored])
    lowest = 0.0 if limits.min() >= 0 and (limits[censoring < 0] > 0).all() else -np.inf
    for doubt in [0.0] * 10 + [slope_doubt]:
        deviations = np.hypot(np.sqrt(np.mean((values - expected) ** 2)) or 1.0, doubt * np.maximum(depths, 0))
        beyond = -ndtri_exp(log_ndtr(depths / deviations) + np.log(shares))
        values[:, censored] = np.maximum(centres + sides * deviations * beyond, lowest)
    return values


def settle_columns(
    frame: pd.DataFrame, encoder: Encoder, levels: Mapping[str, Array], X: Matrix, target: Target
) -> Iterator[tuple[str, tuple[Kind, str]]]:
    """Columns whose use depends on which rows are blank: a counter that matters, and the name of a sample."""
    labeled, features = ~np.isnan(target.values), encoder.features
    if labeled.all() or labeled.sum() < FEWEST_LABELS:
        return
    for position, column in enumerate(encoder.columns):
        if column.left_out == LeftOut.COUNTER:
            counter = pd.to_numeric(frame.iloc[:, position], errors="coerce").to_numpy(np.float64, na_value=np.nan)
            if _drifts(counter, X, features, target):
                yield column.name, ("number", "it counts the rows, and the target drifts along it")
        elif column.used and column.name in levels and len(features.sources) > features.sources.count(column.name):
            counts = np.bincount(levels[column.name], labeled)[levels[column.name]]
            if (~labeled).sum() >= FEWEST_LABELS and np.mean(counts[~labeled] > 0) < SEEN_SHARE * np.mean(
                counts[labeled] > 1
            ):
                yield column.name, ("identifier", "it names groups of labelled rows, and the blank rows are in others")


def _drifts(counter: Array, X: Matrix, features: Features, target: Target) -> bool:
    """Whether the blank rows lie elsewhere along the counter, and the labels change along it without being sorted."""
    known = ~np.isnan(target.values)
    rows = np.flatnonzero(known & ~np.isnan(counter))
    if len(rows) < FEWEST_LABELS or abs(pd.Series(counter).rank(pct=True)[known].mean() - 0.5) < 0.25 * (
        1 - known.mean()
    ):
        return False
    rows = at_most(rows[np.argsort(counter[rows], kind="stable")], MOST_DRIFT_ROWS)
    y = pd.Series(target.values[rows])
    if target.classes is not None:
        outputs, is_sorted = pd.get_dummies(y).to_numpy(np.float64), y.diff().ne(0).sum() == y.nunique()
    else:
        outputs, is_sorted = y.rank().to_numpy()[:, None], y.is_monotonic_increasing or y.is_monotonic_decreasing
    if is_sorted:
        return False
    outputs = np.hstack([outputs, outputs - StandIn.of(X[rows], features).held_out(outputs)])
    # Neighbouring rows may be replicates, so each period counts as one observation.
    periods = pd.DataFrame(outputs).groupby(np.arange(len(rows)) * N_PERIODS // len(rows)).mean()
    strongest = min(periods.corrwith(periods.index.to_series()).abs().max(), 1 - 1e-12)
    statistic = strongest * np.sqrt((len(periods) - 2) / (1 - strongest**2))
    return bool(stdtr(len(periods) - 2, -statistic) * outputs.shape[1] < DRIFT_LEVEL)
