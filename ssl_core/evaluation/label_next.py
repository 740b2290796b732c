"""Rank the unlabelled rows by how much measuring each would teach.

The most doubtful rows alone make a poor batch: they are outliers, or copies of one another. So a Gaussian process
stands in for the model, and each pick is the row whose label would remove the most variance from all the others
(Cohn 1996), each of them weighted by the model's doubt about it.
"""

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.metrics.pairwise import euclidean_distances

from ssl_core.base import Problem
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.baselines import fit_forest
from ssl_core.evaluation.predictor import Predictor
from ssl_core.evaluation.splits import Split
from ssl_core.loop import Model
from ssl_core.preprocessing.targets import Target
from ssl_core.utils.arrays import Array, Matrix, at_most

MOST_CANDIDATES = 1000
MOST_FOREST_ROWS = 1000
N_PICKS = 100
REACH = 0.6
"""The kernel's length scale, as a share of the typical distance between two rows."""
NOISE = 0.2
EVEN_DOUBT, LEAST_DOUBT = 0.5, 0.001


def rank_rows(predictor: Predictor, problem: Problem, split: Split, answers: Array, table: pd.DataFrame) -> Array:
    """Input rows, the most useful first. Those after the picks are in order of their own uncertainty.

    `table` holds every input row's interval or confidence. No group comes up again before all have had a turn.
    """
    groups, given = _groups(predictor.estimator, split), split.train[~np.isnan(problem.labels.values)]
    candidates = np.flatnonzero(np.isnan(problem.labels.values))
    if groups is not None:
        turns = _turns(groups, given, split.train[candidates])
        candidates = candidates[turns == turns.min(initial=len(groups))]
    picks = candidates = at_most(candidates, MOST_CANDIDATES)
    if len(candidates):
        X, novelty = problem.geometry.X[candidates], predictor.novelty
        doubt = _doubt(predictor.estimator.model_, problem, X, answers[split.train[candidates]])
        picks = split.train[candidates[most_informative(novelty.scaling.apply(X), novelty.landmarks, doubt)]]
    others = np.setdiff1d(np.arange(len(answers)), np.concatenate([given, split.test, picks]), assume_unique=True)
    certainty = (table["confidence"] if "confidence" in table else table["lower"] - table["upper"]).to_numpy()
    ranking = np.concatenate([picks, others[np.argsort(certainty[others], kind="stable")]])
    return ranking if groups is None else ranking[np.argsort(_turns(groups, given, ranking), kind="stable")]


def _groups(estimator: TableEstimator, split: Split) -> Array | None:
    """The user's, or else those of an identifier whose values repeat."""
    if split.groups is not None:
        codes = pd.factorize(split.groups)[0]
        return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)
    levels = estimator.levels_of(split.X)
    names = (column.name for column in estimator.encoder_.columns if column.kind == "identifier")
    return max((levels[name] for name in names if name in levels), key=np.max, default=None)


def _turns(groups: Array, given: Array, rows: Array) -> Array:
    """For each of `rows`, how many of its group come before it. A group's labels count as one."""
    return pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy() + np.isin(groups[rows], groups[given])


def most_informative(points: Matrix, labeled: Matrix, weights: Array) -> Array:
    """Positions among `points`, each the best to label once `labeled` and the earlier picks are known."""
    covariance = _posterior_covariance(points, labeled)
    variance, influence = covariance.diagonal().copy(), weights @ covariance**2
    # Each pick takes the outer product of one row of `learnt` from the covariance, which is never formed anew.
    learnt = np.zeros((min(N_PICKS, len(weights)), len(weights)))
    picks: list[int] = []
    for row in learnt:
        usefulness = influence / (variance + NOISE)
        usefulness[picks] = -np.inf
        picks.append(pick := int(usefulness.argmax()))
        new = (covariance[pick] - learnt[:, pick] @ learnt) / np.sqrt(variance[pick] + NOISE)
        weighted = weights * new
        influence -= 2 * new * (covariance @ weighted - learnt @ weighted @ learnt) - new**2 * (new @ weighted)
        variance -= new**2
        row[:] = new
    return np.array(picks)


def _posterior_covariance(points: Matrix, labeled: Matrix) -> Array:
    """Under a Matérn 3/2 kernel."""
    among, across, known = (euclidean_distances(*pair) for pair in [(points,), (labeled, points), (labeled,)])
    length = REACH * np.sqrt(np.mean(across**2) / 3) or 1.0
    among, across, known = ((1 + apart / length) * np.exp(-apart / length) for apart in (among, across, known))
    factor = linalg.cholesky(known + NOISE * np.eye(len(known)), lower=True)
    explained = linalg.solve_triangular(factor, across, lower=True)
    return among - explained.T @ explained


def _doubt(model: Model, problem: Problem, X: Matrix, answers: Array) -> Array:
    """How much the model's parts and a forest disagree on a value, or how close the two likeliest classes are."""
    target = problem.target
    given = at_most(np.flatnonzero(~np.isnan(target.values)), MOST_FOREST_ROWS)
    forest = fit_forest(problem.geometry.X[given], Target(target.values[given], target.classes), seed=0)(X)
    if target.classes is not None:
        second, first = np.sort((answers + forest) / 2, axis=1)[:, -2:].T
        return (1 - first + second + LEAST_DOUBT) ** 2
    spread = np.var([answers, forest, *(member.predict(X) for member in model.members().values())], axis=0)
    return spread / (spread.mean() or 1) + EVEN_DOUBT
