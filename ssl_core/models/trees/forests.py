"""Random forests and extra trees, for measurements and for one-hot classes."""

from dataclasses import dataclass

import numpy as np

from ssl_core.loop import Model, derive_seed
from ssl_core.models.trees.growing import Columns, grow_trees
from ssl_core.models.trees.splitting import RANDOM, VARIANCE
from ssl_core.models.trees.structure import CACHED_ROWS, Trees
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows, thread_map

TREES_PER_TASK = 17
"""Fixed, so that the forest is the same on any number of cores."""


@stored("forest")
@dataclass(frozen=True)
class Forest(Model):
    """The mean of its trees: a value for each row or, with several outputs, a row of them."""

    trees: Trees

    def predict(self, X: Array) -> Array:
        return _squeeze(map_rows(self.trees.average, X, block=2 * CACHED_ROWS))


def grow_forest(
    X: Array,
    y: Array,
    *,
    n_trees: int = 100,
    max_features: int | None = None,
    extra: bool = False,
    row_weights: Array | None = None,
    folds: Array | None = None,
    min_leaf: float = 0.0,
    min_spread: float = 0.0,
    seed: int | None = 0,
) -> tuple[Forest, OutOfBag]:
    """A forest on `y` of shape (n_rows,) or (n_rows, n_outputs), and a function that gives its held-out answers.

    Parameters
    ----------
    extra : cut each drawn feature at random (Geurts, Ernst and Wehenkel 2006), instead of at its best place.
    row_weights : (n_rows,) how much each row counts. A bootstrap sample draws by them, since a leaf of one row
        would ignore its weight.
    folds : (n_rows,) numbers 0, 1, 2, ... The trees take turns to leave one fold out, and see each other row
        once. A row in fold -1 is never left out. Without folds, each tree sees a bootstrap sample.
    max_features, min_leaf, min_spread : as for `grow_trees`.
    """
    columns, targets, n_rows = Columns.of(X), y.reshape(len(y), -1), len(y)
    rule = RANDOM if extra else VARIANCE
    chances = None if row_weights is None or not np.ptp(row_weights) else row_weights / row_weights.sum()

    def grow(first: int) -> tuple[Trees, Array]:
        numbers = np.arange(first, min(first + TREES_PER_TASK, n_trees))[:, None]
        random = np.random.default_rng(derive_seed(seed, first))
        if folds is None:
            draws = random.choice(n_rows, (len(numbers), n_rows), p=chances) + n_rows * (numbers - first)
            weights = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        else:
            weights = (folds != numbers % (folds.max() + 1)) * (1.0 if row_weights is None else row_weights)
            weights[~weights.any(axis=1)] = 1.0 if row_weights is None else row_weights  # a tree needs a row
        trees = grow_trees(
            columns,
            targets,
            weights,
            rule=rule,
            max_features=max_features,
            min_leaf=min_leaf,
            min_spread=min_spread,
            seed=int(random.integers(2**63)),
        )
        return trees, weights == 0

    parts, unseen = zip(*thread_map(grow, range(0, n_trees, TREES_PER_TASK)), strict=True)
    trees = Trees.join(parts)
    return Forest(trees), OutOfBag(trees, X, np.concatenate(unseen))


@dataclass(frozen=True)
class OutOfBag:
    """Call it for each training row's mean over the trees that did not see it, or the prior if all of them did."""

    trees: Trees
    X: Array
    unseen: Array

    def __call__(self) -> Array:
        trees = self.trees
        totals = np.zeros((len(self.X), trees.mean.shape[1]))
        for tree, rows in enumerate(self.unseen):
            totals[rows] += trees.mean[trees.leaves(self.X[rows], tree)]
        counts = self.unseen.sum(axis=0)
        totals[counts == 0] = trees.mean[trees.roots].mean(axis=0)
        return _squeeze(totals / np.maximum(counts, 1)[:, None])


def _squeeze(answers: Array) -> Array:
    return answers[:, 0] if answers.shape[1] == 1 else answers
