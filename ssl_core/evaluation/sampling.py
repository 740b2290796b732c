"""Bound the cost of a diagnostic, whatever the size of the table."""

import numpy as np

from ssl_core.features import Array


def at_most(rows: Array, limit: int, seed: int = 0) -> Array:
    """All of `rows`, or a random `limit` of them in their order."""
    if len(rows) <= limit:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), limit, replace=False))]
