"""Support vector regression with the scaling and the defaults of Weka's SMOreg."""

from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from ssl_core.loop import Model
from ssl_core.models.equations import Equation
from ssl_core.models.kernels import Kernel
from ssl_core.preprocessing.pipeline import Pipeline
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.registry import method
from ssl_core.regression.supervised import SupervisedRegressor
from ssl_core.utils.arrays import Array, evenly_spaced
from ssl_core.utils.compiling import compiled

TOLERANCE = 1e-3
"""How far, as a share of the target's range, a row may lie on the wrong side of the tube at the solution."""
MAX_PASSES = 1000
"""The solver's budget, in visits to each row."""
MAX_LANDMARKS = 1000


@method("regression.svr")
class SVRRegressor(SupervisedRegressor):
    """ε-insensitive support vector regression on labels only, with an unpenalised bias.

    The features and the target are scaled to [0, 1], so no setting depends on their units.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="linear"
        ``linear`` or ``rbf``. Beyond 1,000 labels, ``rbf`` expands on 1,000 of them (Nyström's method).
    C : float, default=1.0
        The cost of an error.
    epsilon : float, default=0.001
        Errors under this share of the target's range cost nothing.
    gamma : float or None, default=None
        Of the kernel exp(-gamma·‖a - b‖²). By default, one over the scaled features' total variance.

    References
    ----------
    .. [1] C.-H. Ho and C.-J. Lin, "Large-scale linear support vector regression", JMLR 13, 2012.

    Examples
    --------
    >>> from ssl_core import SVRRegressor
    >>> SVRRegressor().fit([[1], [2], [3], [4], [5]], [10, 20, None, 40, 50]).transduction_.round()
    array([10., 20., 30., 40., 50.])
    """

    kernel: Literal["linear", "rbf"] = "linear"
    C: PositiveFloat = 1.0
    epsilon: NonNegativeFloat = 0.001
    gamma: PositiveFloat | None = None

    def learn(self, X: Array, y: Array, weights: Array | None = None) -> Model:
        costs = self.C * (np.ones(len(y)) if weights is None else weights)
        low, width = X.min(axis=0), np.ptp(X, axis=0)
        width[width == 0] = np.inf  # a constant feature drops out
        scaled = (X - low) / width
        if self.kernel == "linear":
            slopes, bias = self._solve(scaled, y, costs)
            return Equation(slopes / width, float(bias - (slopes / width) @ low))

        landmarks = scaled[evenly_spaced(len(y), MAX_LANDMARKS)]
        kernel = Kernel(landmarks, np.sqrt(self.gamma or 1 / (scaled.var(axis=0).sum() or 1)))
        features, whitener = kernel.nystroem(scaled)
        slopes, bias = self._solve(features, y, costs)
        return Pipeline((Scaling(low, width), kernel), Equation(whitener @ slopes, bias))

    def _solve(self, features: Array, y: Array, costs: Array) -> tuple[Array, float]:
        """Weights and bias in the target's units. `features` is centred in place."""
        centre, middle, span = features.mean(axis=0), np.median(y), np.ptp(y) or 1.0
        features -= centre
        weights, bias = _descend(np.ascontiguousarray(features), (y - middle) / span, costs, float(self.epsilon))
        return span * weights, float(middle + span * (bias - weights @ centre))


@compiled(error_model="numpy")  # with fastmath, its last digits would depend on what numba had compiled before it
def _descend(X: Array, y: Array, costs: Array, epsilon: float) -> tuple[Array, float]:
    """Dual coordinate descent with shrinking (Ho and Lin 2012).

    A free bias makes the duals sum to zero. That constraint is met by the method of multipliers: the bias is
    the multiplier, and `stiffness` weighs the penalty on the sum.
    """
    n_rows, n_features = X.shape
    weights, duals, norms, order = np.zeros(n_features), np.zeros(n_rows), np.zeros(n_rows), np.zeros(n_rows, np.int64)
    stiffness = 1e-3
    for row in range(n_rows):
        order[row] = row
        for column in range(n_features):
            norms[row] += X[row, column] ** 2
        stiffness += 0.1 * norms[row] / n_rows

    bias = dual_sum = 0.0
    n_active, margin, state, visits, goal = n_rows, np.inf, 1, 0, 0.1
    while visits < MAX_PASSES * max(n_rows, 100):
        all_rows, worst, position = n_active == n_rows, 0.0, 0
        visits += n_active + 1
        while position < n_active:
            state = (state * 1664525 + 1013904223) & 0xFFFFFFFF  # visiting in a fixed order converges far more slowly
            pick = position + ((state * (n_active - position)) >> 32)
            row = order[pick]
            order[pick], order[position] = order[position], row
            residual = y[row] - bias - stiffness * dual_sum
            for column in range(n_features):
                residual -= weights[column] * X[row, column]

            dual, curvature = duals[row], norms[row] + stiffness
            slack = epsilon - abs(residual) if dual == 0 else np.sign(dual) * residual - epsilon
            if slack > margin and (dual == 0 or abs(dual) == costs[row]):  # it rests at a bound, so set it aside
                n_active -= 1
                order[position], order[n_active] = order[n_active], row
                continue
            position += 1
            free = dual + residual / curvature
            duals[row] = np.sign(free) * min(max(abs(free) - epsilon / curvature, 0.0), costs[row])
            change = duals[row] - dual
            if change:
                worst = max(worst, abs(change) * curvature)
                dual_sum += change
                for column in range(n_features):
                    weights[column] += change * X[row, column]

        bias += 0.5 * stiffness * dual_sum
        margin = worst = max(worst, abs(stiffness * dual_sum))
        if worst < goal:
            if all_rows and worst < TOLERANCE:
                break
            n_active, goal = n_rows, max(worst / 3, TOLERANCE)
    return weights, bias
