"""Weigh members by their held-out answers for real labels."""

import numpy as np
from scipy.optimize import nnls

from ssl_core.features import Array

N_DRAWS = 40
SHRINKAGE = 15.0
"""The pull towards equal weights, worth about this many rows."""
LEAST_WEIGHT = 0.02
"""A member with less is dropped: it would cost as much as any other to ask."""


def weigh_members(errors: Array, seed: int) -> Array:
    """Weights that sum to 1 and minimise the squared error, for (n_rows, n_members) held-out errors.

    A few labels cannot tell close members apart, so the weights are shrunk, and averaged over Bayesian bootstraps.
    """
    n_rows, n_members = errors.shape
    errors = errors / max(np.sqrt(np.mean(errors**2, axis=0).min()), 1e-12)
    total = np.zeros(n_members)
    for counts in _bootstraps(n_rows, seed):
        gram = errors.T @ (counts[:, None] * errors) + SHRINKAGE * np.eye(n_members)
        # Of all w ≥ 0 with a given sum, the same direction minimises ‖Aw‖² + (Σw − 1)², so the sum can be set after.
        squares, axes = np.linalg.eigh(gram / n_rows)
        root = np.sqrt(np.maximum(squares, 0))[:, None] * axes.T
        weights = nnls(np.vstack([root, np.ones(n_members)]), np.append(np.zeros(n_members), 1.0))[0]
        total += weights / weights.sum() / N_DRAWS
    total[total < LEAST_WEIGHT] = 0
    return total / total.sum()


def newcomer_share(errors: Array, new_errors: Array, seed: int) -> float:
    """How much of the answer should come from a newcomer: zero unless some of it lowers the held-out error."""
    change = errors - new_errors
    if errors @ change <= 0:
        return 0.0
    shares = [(counts @ (errors * change)) / (counts @ change**2) for counts in _bootstraps(len(errors), seed)]
    share = float(np.mean(np.clip(shares, 0, 1)))
    return share if share >= LEAST_WEIGHT else 0.0


def _bootstraps(n_rows: int, seed: int) -> Array:
    return np.random.default_rng(seed).exponential(size=(N_DRAWS, n_rows))
