"""Flatten rows to two dimensions, for a map."""

import numpy as np
import pandas as pd

from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, Matrix, at_most

MOST_GIVEN_ROWS = 300
MOST_BLANK_ROWS = 1500
POWER_STEPS = 6
SPARE_DIRECTIONS = 6


def map_of_rows(X: Matrix, scaling: Scaling, given: Array, blank: Array, names: Array) -> pd.DataFrame:
    """`x` and `y` for as many rows of each kind as a reader can tell apart, indexed by their `names`."""
    rows = np.concatenate([at_most(given, MOST_GIVEN_ROWS), at_most(blank, MOST_BLANK_ROWS)])
    return pd.DataFrame(principal_plane(scaling.apply(X[rows])), index=names[rows], columns=["x", "y"])


def principal_plane(points: Matrix) -> Array:
    """Each point's first two principal components, (n_rows, 2). Sparse points stay sparse."""
    mean = points.mean(axis=0)
    directions = np.random.default_rng(0).normal(size=(points.shape[1], 2 + SPARE_DIRECTIONS))
    for _ in range(POWER_STEPS):
        directions = np.linalg.qr(points.T @ (points @ directions - mean @ directions))[0]
    left, lengths, _ = np.linalg.svd(points @ directions - mean @ directions, full_matrices=False)
    plane = (left * lengths)[:, :2]
    return np.pad(plane, [(0, 0), (0, 2 - plane.shape[1])])
