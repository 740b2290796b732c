"""Weigh members by their held-out answers for real labels."""

import numpy as np

from ssl_core.ensemble.stacking import convex_weights
from ssl_core.utils.arrays import Array

N_DRAWS = 40
SHRINKAGE = 5.0
"""The pull towards weights in inverse proportion to each member's own error, worth about this many rows."""
WILD_ERROR = 6.0
"""A row that all members miss by this many times the usual error counts half, and no row can count without bound."""
LEAST_WEIGHT = 0.02
"""A member with less is dropped: it would cost as much as any other to ask."""
LEAST_EVIDENCE = 4.0
"""Newcomers must raise the held-out log-likelihood by this much, since some rise comes by luck. With 40 labels that
is a tenth off the RMSE, and with 400 a hundredth."""


def weigh_members(errors: Array, seed: int) -> Array:
    """Weights that sum to 1 and minimise the squared error, for (n_rows, n_members) held-out errors.

    A few labels cannot tell close members apart, so the weights are shrunk, and averaged over Bayesian bootstraps.
    """
    sizes = np.mean(errors**2, axis=1, keepdims=True)
    errors = errors / np.sqrt(1 + sizes / (WILD_ERROR**2 * (np.median(sizes) or np.inf)))
    own = np.mean(errors**2, axis=0)
    pull = np.diag(SHRINKAGE * own + (1e-12 * own.max() or 1.0))
    draws = np.random.default_rng(seed).exponential(size=(N_DRAWS, len(errors), 1))
    weights = np.mean([convex_weights(errors.T @ (draw * errors) + pull) for draw in draws], axis=0)
    weights[weights < LEAST_WEIGHT] = 0
    return weights / weights.sum()


def admit_newcomers(errors: Array, weights: Array, seed: int) -> Array:
    """Weights for all columns of `errors`, given those of the first ones. They stay unless the error clearly falls."""
    renewed = weigh_members(errors, seed)
    if not len(weights):
        return renewed
    unchanged = np.pad(weights, (0, len(renewed) - len(weights)))
    to_beat = np.linalg.norm(errors @ unchanged) * np.exp(-LEAST_EVIDENCE / len(errors))
    return renewed if renewed[len(weights) :].any() and np.linalg.norm(errors @ renewed) < to_beat else unchanged
