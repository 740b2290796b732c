"""What more labels would buy.

Refitting the method on fewer labels would take longer than the run. So a kernel ridge regression stands in for it, and
gives the curve its slope: one Cholesky factor holds its fits to every prefix of a fold's training labels. The curve is
then a power law through the run's own held-out error.
"""

from itertools import product
from typing import Any

import numpy as np
from scipy import linalg, stats
from sklearn.metrics.pairwise import euclidean_distances

from ssl_core.base import Problem
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, at_most

FEWEST_LABELS, MOST_LABELS, TUNING_LABELS = 25, 600, 200
MOST_NOISE = 0.1
"""The standard error of the held-out error, as a share of it, beyond which there is no forecast."""
STEEPEST = 0.5
MOST_UNLIKE = 1.3
"""A stand-in that errs this many times more, or less, than the method is no guide to how the method learns."""
FLATTENING = 0.75
"""A measurement's curve flattens as it nears the labels' noise, so only this share of its slope goes forward."""
TRAINING_SHARES = np.geomspace(1 / 3, 1, 6)
ORDERED_ROWS, MOST_ORDERS = 1200, 10
LENGTH_SCALES, PENALTIES = (0.5, 1.5, 5.0), (0.001, 0.01, 0.1, 1.0)


def forecast_error(problem: Problem, scaling: Scaling, losses: Array, error: float) -> dict[str, Any] | None:
    """The error with twice the labels, or with all the blank rows' if they are fewer. None if that cannot be told.

    Parameters
    ----------
    scaling : puts rows near one another that are alike where it matters.
    losses : each held-out label's squared error, or 1 where its class was missed. A label comes up once.
    error : the RMSE or the error rate that the run reports.

    Returns
    -------
    `more_labels`, the `error` with them, the `exponent` of the power law, and the relative `standard_error` of the
    error that it runs through.
    """
    y, has_classes = problem.target.values, problem.target.classes is not None
    given = np.flatnonzero(~np.isnan(y))
    # Where folds follow groups or time, the gain depends on which rows get the labels, and not on how many.
    if len(losses) < FEWEST_LABELS or not losses.any() or not error or not problem.geometry.folds.is_random:
        return None
    noise = float(stats.sem(losses) / losses.mean() / (1 if has_classes else 2))
    if noise > MOST_NOISE:
        return None
    errors = _stand_in_errors(problem, scaling, at_most(given, MOST_LABELS))
    if not errors.all() or not 1 / MOST_UNLIKE < errors[-1] / error < MOST_UNLIKE:
        return None
    if (slope := -float(stats.linregress(np.log(TRAINING_SHARES), np.log(errors)).slope)) > STEEPEST:
        return None
    exponent = max(slope, 0.0) * (1 if has_classes else FLATTENING)
    more = min(len(given), len(y) - len(given)) or len(given)
    forecast = error * (1 + more / len(given)) ** -exponent
    return {"more_labels": more, "error": forecast, "exponent": exponent, "standard_error": noise}


def _stand_in_errors(problem: Problem, scaling: Scaling, rows: Array) -> Array:
    """The held-out error with each of `TRAINING_SHARES` of the training labels."""
    X, y, has_classes = problem.geometry.X[rows], problem.target.values[rows], problem.target.classes is not None
    outputs = np.equal.outer(y, np.unique(y)).astype(float) if has_classes else y[:, None]
    outputs = outputs - outputs.mean(axis=0)
    folds = problem.geometry.folds.take(rows).split(X, y, stratify=has_classes)
    kernel, rng = _likeliest_kernel(euclidean_distances(scaling.apply(X)), outputs), np.random.default_rng(0)
    totals, n_scored = np.zeros(len(TRAINING_SHARES)), 0
    for fold, _ in product(folds, range(min(ORDERED_ROWS // len(rows), MOST_ORDERS))):
        train = rng.permutation(fold.train)
        factor = linalg.cholesky(kernel[np.ix_(train, train)], lower=True)
        basis = linalg.solve_triangular(factor, kernel[np.ix_(train, fold.held_out)], lower=True)
        weights, truth = linalg.solve_triangular(factor, outputs[train], lower=True), outputs[fold.held_out]
        for step, size in enumerate(np.ceil(TRAINING_SHARES * len(train)).astype(int)):
            answers = basis[:size].T @ weights[:size]
            misses = answers.argmax(axis=1) != truth.argmax(axis=1) if has_classes else (answers - truth) ** 2
            totals[step] += misses.sum()
        n_scored += len(truth)
    return (totals / max(n_scored, 1)) ** (1 if has_classes else 0.5)


def _likeliest_kernel(distances: Array, outputs: Array) -> Array:
    """A Matérn kernel with its penalty on the diagonal, by the marginal likelihood of some of the labels."""
    distances = distances / (np.median(distances) or 1.0)
    some = at_most(np.arange(len(outputs)), TUNING_LABELS)

    def kernel(between: Array, length: float, penalty: float) -> Array:
        return (1 + between / length) * np.exp(-between / length) + penalty * np.eye(len(between))

    def misfit(choice: tuple[float, float]) -> float:
        factor = linalg.cholesky(kernel(distances[np.ix_(some, some)], *choice), lower=True)
        whitened = linalg.solve_triangular(factor, outputs[some], lower=True)
        return linalg.norm(whitened) * stats.gmean(factor.diagonal())

    return kernel(distances, *min(product(LENGTH_SCALES, PENALTIES), key=misfit))
