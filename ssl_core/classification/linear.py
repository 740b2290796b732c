"""Linear classifiers on dense or sparse rows: logistic regression and the support vector machine.

Both minimise ½‖w‖² + Σ cost·loss with an unpenalised bias, by Newton's method with conjugate gradients
(Keerthi and DeCoste 2005). Nothing is random or shared, so fits may run side by side, and may start warm.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ssl_core.features import Array, Matrix
from ssl_core.loop import Model

MAX_NEWTON_STEPS = 100
MAX_CG_STEPS = 200
SHORTEST_STEP = 1e-10

Loss: TypeAlias = Callable[[Array], tuple[float, Array, Callable[[Array], Array]]]
"""From scores to the loss, its gradient in the scores, and the product with its Hessian."""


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


@dataclass(frozen=True)
class LinearModel(Model):
    """One score a class, `X @ coef + intercept`, and their softmax. `coef` is (n_features, n_classes)."""

    coef: Array
    intercept: Array

    def margins(self, X: Matrix) -> Array:
        return X @ self.coef + self.intercept

    def predict(self, X: Matrix) -> Array:
        return softmax(self.margins(X))


def fit_logistic(
    X: Matrix, memberships: Array, C: float = 1.0, start: LinearModel | None = None, tol: float = 1e-6
) -> LinearModel:
    """Multinomial logistic regression. Each row of `memberships` sums to that row's weight.

    `C` means what it does in scikit-learn, whose model for two classes has one weight vector where this has two.
    """
    targets = memberships * (C / 2 if memberships.shape[1] == 2 else C)
    costs = targets.sum(axis=1, keepdims=True)

    def loss(scores: Array) -> tuple[float, Array, Callable[[Array], Array]]:
        log_p = scores - log_sum_exp(scores)[:, None]
        p = np.exp(log_p)
        weighted = costs * p
        return (
            -float(np.vdot(targets, log_p)),
            weighted - targets,
            lambda change: weighted * (change - np.einsum("ij,ij->i", p, change)[:, None]),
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

    def loss(scores: Array) -> tuple[float, Array, Callable[[Array], Array]]:
        slack = np.maximum(1 - signs * scores, 0)
        curvature = 2 * row_costs[:, None] * (slack > 0)
        pull = curvature * slack
        return float(np.vdot(pull, slack)) / 2, -signs * pull, lambda change: curvature * change

    model = _minimise(X, loss, row_costs, signs.shape[1], start, tol)
    return LinearModel(model.coef * [-1, 1], model.intercept * [-1, 1]) if n_classes == 2 else model


def _minimise(
    X: Matrix, loss: Loss, costs: Array, n_outputs: int, start: LinearModel | None, tol: float
) -> LinearModel:
    """The last row of the weights is the bias at the rows' centre, which keeps the problem well conditioned."""
    transposed = X.T
    centre = transposed @ costs / costs.sum()

    def forward(weights: Array) -> Array:
        return X @ weights[:-1] + (weights[-1] - centre @ weights[:-1])

    def backward(pull: Array, weights: Array) -> Array:
        result = np.empty_like(weights)
        result[-1] = pull.sum(axis=0)
        result[:-1] = transposed @ pull - centre[:, None] * result[-1] + weights[:-1]
        return result

    def penalty(weights: Array) -> float:
        return float(np.vdot(weights[:-1], weights[:-1])) / 2

    weights = np.zeros((X.shape[1] + 1, n_outputs))
    if start is not None:
        weights[:-1], weights[-1] = start.coef, start.intercept + centre @ start.coef
    scores = forward(weights)
    value, pull, curve = loss(scores)
    for _ in range(MAX_NEWTON_STEPS):
        objective, gradient = value + penalty(weights), backward(pull, weights)
        direction = _newton_direction(lambda v, curve=curve: backward(curve(forward(v)), v), gradient)  # type: ignore[misc]
        promised = -float(np.vdot(gradient, direction))
        change, length = forward(direction), 1.0
        while True:
            value, pull, curve = loss(scores + length * change)
            enough = value + penalty(weights + length * direction) <= objective - 1e-4 * length * promised
            if enough or length < SHORTEST_STEP:
                break
            length /= 2
        weights, scores = weights + length * direction, scores + length * change
        if promised <= tol * objective or not enough:
            break
    return LinearModel(weights[:-1], weights[-1] - centre @ weights[:-1])


def _newton_direction(hessian: Callable[[Array], Array], gradient: Array) -> Array:
    """Conjugate gradients, cut short once the residual is a twentieth of the gradient."""
    direction, residual, search = np.zeros_like(gradient), -gradient, -gradient
    size = np.vdot(residual, residual)
    small_enough = size / 400
    for _ in range(MAX_CG_STEPS):
        image = hessian(search)
        curvature = np.vdot(search, image)
        if curvature <= 1e-12 * np.vdot(search, search):  # only the bias is left, and the loss is flat in it
            break
        direction += size / curvature * search
        residual = residual - size / curvature * image
        previous, size = size, np.vdot(residual, residual)
        if size <= small_enough:
            break
        search = residual + size / previous * search
    return direction
