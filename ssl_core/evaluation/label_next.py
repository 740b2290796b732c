"""Rank the unlabelled rows by how much measuring each would teach."""

import numpy as np

from ssl_core.features import Array


def rank_rows(distances: Array) -> Array:
    """Positions, the most useful first."""
    return np.argsort(-distances, kind="stable")
