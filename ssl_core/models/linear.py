"""Linear classifiers on dense or sparse rows: logistic regression and the support vector machine.

Both minimise ½‖w‖² + Σ cost·loss with an unpenalised bias, by Newton's method with conjugate gradients
(Keerthi and DeCoste 2005). Nothing is random or shared, so fits may run side by side, and may start warm.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ssl_core.loop import Model
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix

MAX_NEWTON_STEPS = 100
MAX_CG_STEPS = 200
SHORTEST_STEP = 1e-10


class Expansion(NamedTuple):
    """A loss at some scores: its `gradient` in them, the product with its Hessian, and that Hessian's `trace`."""

    value: float
    gradient: Array
    curve: Callable[[Array], Array]
    trace: float


def softmax(scores: Array) -> Array:
    """Each row's exponentials, as shares of their sum."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def log_sum_exp(scores: Array) -> Array:
    """ln Σ exp of each row. SciPy's takes ten times as long on the small arrays of an inner loop."""
    top = scores.max(axis=1)
    return top + np.log(np.exp(scores - top[:, None]).sum(axis=1))


def one_hot(labels: Array, n_classes: int) -> Array:
    """(n_rows, n_classes), with a row of zeros for a NaN."""
    return (labels[:, None] == np.arange(n_classes)).astype(np.float64)


@stored("linear_model")
@dataclass(frozen=True)
class LinearModel(Model):
    """One score a class, `X @ coef + intercept`, and their softmax. `coef` is (n_features, n_classes)."""

    coef: Array
    intercept: Array

    @classmethod
    def of(cls, weights: Array) -> Self:
        return cls(weights[:-1], weights[-1])

    @property
    def weights(self) -> Array:
        """`coef`, with `intercept` as its last row."""
        return np.vstack([self.coef, self.intercept])

    def times(self, factor: Any) -> LinearModel:
        return LinearModel(self.coef * factor, self.intercept * factor)

    def margins(self, X: Matrix) -> Array:
        return X @ self.coef + self.intercept

    def predict(self, X: Matrix) -> Array:
        return softmax(self.margins(X))


def fit_logistic(
    X: Matrix, memberships: Array, C: float = 1.0, start: LinearModel | None = None, tol: float = 1e-6
) -> LinearModel:
    """Multinomial logistic regression. Each row of `memberships` sums to that row's weight.

    1 / `C` is the `alpha` of scikit-learn, whose model for two classes has one weight vector where this has two.
    """
    targets = memberships * (C / 2 if memberships.shape[1] == 2 else C)
    costs = targets.sum(axis=1, keepdims=True)

    def loss(scores: Array) -> Expansion:
        log_p = scores - log_sum_exp(scores)[:, None]
        p = np.exp(log_p)
        weighted = costs * p
        return Expansion(
            -float(np.vdot(targets, log_p)),
            weighted - targets,
            lambda change: weighted * (change - np.einsum("ij,ij->i", p, change)[:, None]),
            float(np.vdot(weighted, 1 - p)),
        )

    return _minimise(X, loss, costs.ravel(), memberships.shape[1], start, tol)


def fit_svm(
    X: Matrix, labels: Array, n_classes: int, costs: Array | float, start: LinearModel | None = None, tol: float = 1e-6
) -> LinearModel:
    """One-against-rest machines with the squared hinge loss, where `costs` is C for each row, or for all.

    With two classes, the margins of one are those of the other, negated.
    """
    signs = 2 * one_hot(labels, n_classes) - 1
    row_costs = np.broadcast_to(costs, len(labels))
    if n_classes == 2:
        signs = signs[:, 1:]
        start = start and LinearModel(start.coef[:, 1:], start.intercept[1:])

    def loss(scores: Array) -> Expansion:
        slack = np.maximum(1 - signs * scores, 0)
        curvature = 2 * row_costs[:, None] * (slack > 0)
        pull = curvature * slack
        return Expansion(np.vdot(pull, slack) / 2, -signs * pull, lambda change: curvature * change, curvature.sum())

    model = _minimise(X, loss, row_costs, signs.shape[1], start, tol)
    return model.times([-1, 1]) if n_classes == 2 else model


def _minimise(
    X: Matrix, loss: Callable[[Array], Expansion], costs: Array, n_outputs: int, start: LinearModel | None, tol: float
) -> LinearModel:
    """The last row of the weights is the bias at the rows' centre, which keeps the problem well conditioned."""
    if sparse.issparse(X) and 0 < len(used := np.flatnonzero(X.count_nonzero(axis=0))) < X.shape[1] / 2:
        # A few texts hold few of the words, and the others' weights are 0.
        start = start and LinearModel(start.coef[used], start.intercept)
        found, coef = _minimise(X[:, used], loss, costs, n_outputs, start, tol), np.zeros((X.shape[1], n_outputs))
        coef[used] = found.coef
        return LinearModel(coef, found.intercept)
    transposed = X.T
    shares = costs / costs.sum()
    centre = transposed @ shares
    squares = shares @ X.power(2) if sparse.issparse(X) else np.einsum("i,ij,ij->j", shares, X, X)
    variances = np.append(np.maximum(squares - centre**2, 0), 1)[:, None]

    def forward(weights: Array) -> Array:
        return X @ weights[:-1] + (weights[-1] - centre @ weights[:-1])

    def backward(pull: Array, weights: Array) -> Array:
        result = np.empty_like(weights)
        result[-1] = pull.sum(axis=0)
        result[:-1] = transposed @ pull - centre[:, None] * result[-1] + weights[:-1]
        return result

    def hessian(at: Expansion, change: Array) -> Array:
        return backward(at.curve(forward(change)), change)

    def penalty(weights: Array) -> float:
        return float(np.vdot(weights[:-1], weights[:-1])) / 2

    weights = np.zeros((X.shape[1] + 1, n_outputs))
    if start is not None:
        weights[:-1], weights[-1] = start.coef, start.intercept + centre @ start.coef
    scores = forward(weights)
    here = loss(scores)
    for _ in range(MAX_NEWTON_STEPS):
        objective, gradient = here.value + penalty(weights), backward(here.gradient, weights)
        direction = _newton_direction(partial(hessian, here), 1 + variances * here.trace / n_outputs, gradient)
        promised = -float(np.vdot(gradient, direction))
        change, length = forward(direction), 1.0
        while True:
            here = loss(scores + length * change)
            enough = here.value + penalty(weights + length * direction) <= objective - 1e-4 * length * promised
            if enough or length < SHORTEST_STEP:
                break
            length /= 2
        weights, scores = weights + length * direction, scores + length * change
        if promised <= tol * objective or not enough:
            break
    return LinearModel(weights[:-1], weights[-1] - centre @ weights[:-1])


def _newton_direction(hessian: Callable[[Array], Array], diagonal: Array, gradient: Array) -> Array:
    """Conjugate gradients, scaled by the Hessian's rough `diagonal`, until a twentieth of the gradient is left."""
    direction, residual, search = np.zeros_like(gradient), -gradient, -gradient / diagonal
    size = np.vdot(residual, search)
    small_enough = size / 400
    for _ in range(MAX_CG_STEPS):
        image = hessian(search)
        curvature = np.vdot(search, image)
        if curvature <= 1e-12 * np.vdot(search, search):  # only the bias is left, and the loss is flat in it
            break
        direction += size / curvature * search
        residual = residual - size / curvature * image
        downhill = residual / diagonal
        previous, size = size, np.vdot(residual, downhill)
        if size <= small_enough:
            break
        search = downhill + size / previous * search
    return direction
