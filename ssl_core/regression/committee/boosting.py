"""Gradient-boosted trees, which find the steps and thresholds that a smooth function blurs."""

import numpy as np

from ssl_core.models.trees.forests import Forest
from ssl_core.models.trees.growing import Columns, grow_trees
from ssl_core.models.trees.structure import Trees
from ssl_core.regression.committee.lesson import Fit, Lesson
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import thread_map

RATE = 0.07
ROUNDS = 120
ROW_SHARE, FEATURE_SHARE = 0.6, 0.4
MOST_ROWS_A_TREE = 10_000
MOST_FEATURES_A_SPLIT = 50


class Boosting:
    """Stochastic gradient boosting of the squared error (Friedman 2002). More labels buy more and deeper trees."""

    def fit(self, lesson: Lesson, tuned: Array | None = None) -> Fit:
        columns, training = Columns.of(lesson.X), lesson.training
        folds = thread_map(lambda fold: _boost(lesson, columns, training[fold], fold), range(len(training)))
        return Fit.of_folds(Forest(Trees.join(folds)), [Forest(trees) for trees in folds], lesson)


def _boost(lesson: Lesson, columns: Columns, seen: Array, fold: int) -> Trees:
    """Trees whose mean is the boosted sum, as a forest's is."""
    random, (n_rows, n_features) = np.random.default_rng([lesson.seed, fold]), lesson.X.shape
    growth = max(0.0, np.log2(n_rows / 300))
    n_rounds, depth = int(ROUNDS * (1 + growth / 4)), 4 + int(growth / 2)
    share = min(ROW_SHARE, MOST_ROWS_A_TREE / seen.sum())
    start = lesson.y[seen].mean()
    answers, trees = np.full(n_rows, start), []
    for _ in range(n_rounds):
        drawn = seen & (random.random(n_rows) < share)
        tree = grow_trees(
            columns,
            (lesson.y - answers)[:, None],
            (drawn if drawn.any() else seen)[None],
            max_features=min(int(np.ceil(FEATURE_SHARE * n_features)), MOST_FEATURES_A_SPLIT),
            max_depth=depth,
            min_leaf=3,
            seed=int(random.integers(2**63)),
        )
        answers += RATE * tree.mean[tree.leaves(lesson.X), 0]
        tree.mean[:] = start + n_rounds * RATE * tree.mean
        trees.append(tree)
    return Trees.join(trees)
