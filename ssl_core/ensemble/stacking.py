"""The best mix of several predictors."""

import numpy as np
from scipy.optimize import nnls

from ssl_core.utils.arrays import Array


def convex_weights(products: Array) -> Array:
    """The w ≥ 0 with a sum of 1 that minimises wᵀ·products·w, given the positive definite products of the errors.

    It points the same way as the x ≥ 0 that minimises xᵀ·products·x − 2·Σx, which is a least-squares problem.
    """
    root = np.linalg.cholesky(products)
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))[0]
    return weights / weights.sum()
