"""Bagged M5 trees, for targets that follow one linear rule here and another there."""

import numpy as np

from ssl_core.loop import Model
from ssl_core.regression.committee.lesson import Fit, Lesson, LinkedModel
from ssl_core.regression.m5 import M5Regressor
from ssl_core.regression.members import MeanModel
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import thread_map

TREES_A_FOLD = 4
ROW_SHARE = 0.85
MOST_CELLS_A_TREE = 400_000
REACH = 0.1
"""How far beyond the labels a tree may answer, as a share of their range. A leaf's few rows can tilt it steeply."""


class ModelTrees:
    """A few trees for each fold, each on its own sample of the rows."""

    def fit(self, lesson: Lesson, tuned: Array | None = None) -> Fit:
        X, y = lesson.X, lesson.y

        def fit_fold(fold: int) -> Model:
            random, seen = np.random.default_rng([lesson.seed, fold]), np.flatnonzero(lesson.folds != fold)
            size = int(np.ceil(min(ROW_SHARE * len(seen), MOST_CELLS_A_TREE / X.shape[1])))
            bags = [random.choice(seen, size, replace=False) for _ in range(TREES_A_FOLD)]
            return _mean([_grow(X[bag], y[bag]) for bag in bags])

        folds = thread_map(fit_fold, range(len(lesson.training)))
        return Fit.of_folds(_mean(folds), folds, lesson)


def _grow(X: Array, y: Array) -> Model:
    tree = M5Regressor().learn(X, y)
    if len(tree.counts) == 1:  # one equation for all rows may be trusted to extrapolate
        return tree
    limits = np.array([y.min() - REACH * np.ptp(y), y.max() + REACH * np.ptp(y)])
    return LinkedModel(tree, limits, limits)


def _mean(models: list[Model]) -> Model:
    return MeanModel({str(number): model for number, model in enumerate(models)})
