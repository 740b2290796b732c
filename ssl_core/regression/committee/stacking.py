"""Weigh members by their held-out answers for real labels."""

import numpy as np

from ssl_core.features import Array
from ssl_core.stacking import convex_weights

N_DRAWS = 40
SHRINKAGE = 15.0
"""The pull towards equal weights, worth about this many rows."""
WILD_ERROR = 6.0
"""A row that all members miss by this many times the usual error counts half, and no row can count without bound."""
LEAST_WEIGHT = 0.02
"""A member with less is dropped: it would cost as much as any other to ask."""


def weigh_members(errors: Array, seed: int) -> Array:
    """Weights that sum to 1 and minimise the squared error, for (n_rows, n_members) held-out errors.

    A few labels cannot tell close members apart, so the weights are shrunk, and averaged over Bayesian bootstraps.
    """
    n_rows, n_members = errors.shape
    sizes = np.mean(errors**2, axis=1, keepdims=True)
    errors = errors / np.sqrt(1 + sizes / (WILD_ERROR**2 * (np.median(sizes) or np.inf)))
    errors /= max(np.sqrt(np.mean(errors**2, axis=0).min()), 1e-6 * np.abs(errors).max()) or 1.0
    draws = np.random.default_rng(seed).exponential(size=(N_DRAWS, n_rows, 1))
    weights = np.mean([convex_weights(errors.T @ (draw * errors) + SHRINKAGE * np.eye(n_members)) for draw in draws], 0)
    weights[weights < LEAST_WEIGHT] = 0
    return weights / weights.sum()


def admit_newcomers(errors: Array, weights: Array, seed: int) -> Array:
    """Weights for all columns of `errors`, given those of the first ones. They change only if the error falls."""
    renewed = weigh_members(errors, seed)
    if not len(weights):
        return renewed
    unchanged = np.pad(weights, (0, len(renewed) - len(weights)))
    supported = renewed[len(weights) :].any() and np.linalg.norm(errors @ renewed) < np.linalg.norm(errors @ unchanged)
    return renewed if supported else unchanged
