"""The supervised learners, which fit a head to each subset of a lesson in whatever space they are given."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from ssl_core.classification.committee.member import Lesson, Member, Steps, read
from ssl_core.classification.committee.spaces import Columns, Dense
from ssl_core.loop import derive_seed
from ssl_core.models.landmarks import squared_distances
from ssl_core.models.linear import LinearModel, fit_logistic
from ssl_core.models.trees import growing
from ssl_core.models.trees.forests import Forest
from ssl_core.models.trees.splitting import RANDOM
from ssl_core.models.trees.structure import Trees
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced
from ssl_core.utils.parallel import map_rows, thread_map

KERNEL_RIDGE = 0.05
MOST_LANDMARKS, MOST_RIDGE_ROWS = 800, 20_000
LOGISTIC_C, LOGISTIC_TOLERANCE = 10.0, 1e-4
N_TREES, TREES_PER_TASK, SHARE_OF_FEATURES, MOST_FEATURES_DRAWN = 200, 20, 0.4, 100
MOST_LEAVES, MOST_TREE_CELLS, MOST_TREE_ROWS = 4000, 20_000_000, 2_000_000
MOST_TREE_COLUMNS = 2000


@stored("least_squares")
@dataclass(frozen=True)
class LeastSquares(LinearModel):
    """A linear model whose scores are the shares."""

    def predict(self, X: Matrix) -> Array:
        return self.margins(X)


@stored("similarities")
@dataclass(frozen=True)
class Similarities:
    """The Matérn 3/2 kernel between a row and each landmark, which falls off at this `rate`."""

    landmarks: Matrix
    rate: float

    def apply(self, X: Matrix) -> Array:
        exponents = self._exponents(X)
        values = np.exp(exponents)
        values *= np.subtract(1, exponents, out=exponents)
        return values

    def gradients(self, X: Array, coef: Array) -> Array:
        """(n_outputs · n_rows, n_features) the gradient of each column of `apply(X) @ coef`, at each dense row."""
        slopes = self.rate**2 * np.exp(self._exponents(X))
        return np.vstack([(slopes * column) @ self.landmarks - (slopes @ column)[:, None] * X for column in coef.T])

    def _exponents(self, X: Matrix) -> Array:
        distances = squared_distances(X, self.landmarks)
        return np.multiply(np.sqrt(distances, out=distances), -self.rate, out=distances)


def ridge(steps: Steps, penalty: float, lesson: Lesson) -> Member:
    """Least squares on the features that `steps` make."""
    rows = evenly_spaced(len(lesson.rows), MOST_RIDGE_ROWS)
    points = map_rows(lambda block: read(steps, block), lesson.X[rows])
    return Member(steps, fit_ridge(points, lesson.targets[rows], lesson.subsets[:, rows], penalty))


def kernel_ridge(steps: Steps, rate: float, lesson: Lesson) -> Member:
    """A Gaussian process's mean. It is exact while every labelled row is a landmark."""
    rows = evenly_spaced(len(lesson.rows), MOST_RIDGE_ROWS)
    points = read(steps, lesson.X[rows])
    kernel = Similarities(points[evenly_spaced(len(rows), MOST_LANDMARKS)], rate)
    heads = fit_kernel_ridge(kernel, points, lesson.targets[rows], lesson.subsets[:, rows], KERNEL_RIDGE)
    return Member((*steps, kernel), heads)


def logistic(steps: Steps, lesson: Lesson) -> Member:
    """Multinomial logistic regression."""
    points = read(steps, lesson.X)

    def fit(subset: Array) -> LinearModel:
        return fit_logistic(points, lesson.targets * subset[:, None], LOGISTIC_C, tol=LOGISTIC_TOLERANCE)

    return Member(steps, tuple(thread_map(fit, lesson.subsets)))


def extra_trees(lesson: Lesson) -> Member:
    """The subsets share out the trees. A wide table keeps its fullest columns, and a long one has larger leaves."""
    n_rows, n_subsets = len(lesson.rows), len(lesson.subsets)
    fullest = np.argsort(-np.ravel((lesson.X != 0).sum(axis=0)), kind="stable")
    steps = Columns(np.sort(fullest[: min(MOST_TREE_COLUMNS, MOST_TREE_CELLS // n_rows)])), Dense()
    columns = growing.Columns.of(read(steps, lesson.X))
    n_features = len(columns.values)
    n_trees = int(np.clip(MOST_TREE_ROWS // n_rows, 2 * TREES_PER_TASK, N_TREES))
    subset_of_tree = np.arange(n_trees) % n_subsets

    def grow(first: int) -> Trees:
        return growing.grow_trees(
            columns,
            lesson.targets,
            lesson.subsets[subset_of_tree[first : first + TREES_PER_TASK]],
            rule=RANDOM,
            max_features=int(np.clip(SHARE_OF_FEATURES * n_features, np.sqrt(n_features), MOST_FEATURES_DRAWN)),
            min_leaf=n_rows / MOST_LEAVES / 2,
            seed=derive_seed(lesson.seed, first),
        )

    trees = Trees.join(thread_map(grow, range(0, n_trees, TREES_PER_TASK)))
    return Member(
        steps, tuple(Forest(replace(trees, roots=trees.roots[i::n_subsets].copy())) for i in range(n_subsets))
    )


def fit_ridge(points: Array, targets: Array, subsets: Array, penalty: float) -> tuple[LeastSquares, ...]:
    """One fit for each subset, with an unpenalised bias. Each takes its own rows out of sums that all share."""
    design = np.hstack([points, np.ones((len(points), 1))])
    gram, moments = design.T @ design, design.T @ targets
    gram[np.diag_indices(points.shape[1])] += penalty

    def fit(subset: Array) -> LeastSquares:
        out = design[~subset]
        factor = linalg.cho_factor(gram - out.T @ out, overwrite_a=True, check_finite=False)
        coef = linalg.cho_solve(factor, moments - out.T @ targets[~subset], check_finite=False)
        return LeastSquares(coef[:-1], coef[-1])

    return tuple(map(fit, subsets))


def fit_kernel_ridge(
    kernel: Similarities, points: Matrix, targets: Array, subsets: Array, penalty: float
) -> tuple[LeastSquares, ...]:
    """`fit_ridge` on Nyström's features, as heads that read the kernel's values."""
    identity = np.eye(kernel.landmarks.shape[0])
    whitener = linalg.solve_triangular(linalg.cholesky(kernel.apply(kernel.landmarks) + 1e-6 * identity), identity)
    heads = fit_ridge(map_rows(lambda block: kernel.apply(block) @ whitener, points), targets, subsets, penalty)
    return tuple(LeastSquares(whitener @ head.coef, head.intercept) for head in heads)
