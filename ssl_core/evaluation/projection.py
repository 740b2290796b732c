"""Flatten rows to two dimensions, for a map."""

import numpy as np

from ssl_core.features import Array, Matrix

POWER_STEPS = 6
SPARE_DIRECTIONS = 6


def principal_plane(points: Matrix) -> Array:
    """Each point's first two principal components, (n_rows, 2). Sparse points stay sparse."""
    mean = points.mean(axis=0)
    directions = np.random.default_rng(0).normal(size=(points.shape[1], 2 + SPARE_DIRECTIONS))
    for _ in range(POWER_STEPS):
        directions = np.linalg.qr(points.T @ (points @ directions - mean @ directions))[0]
    left, lengths, _ = np.linalg.svd(points @ directions - mean @ directions, full_matrices=False)
    plane = (left * lengths)[:, :2]
    return np.pad(plane, [(0, 0), (0, 2 - plane.shape[1])])
