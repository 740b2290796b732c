"""Three ways to see the same rows, all learnt without a label. Unlabelled rows make each of them more exact."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from ssl_core.features import Array, Features
from ssl_core.scaling import Scaling

N_KNOTS = 33
MOST_COMPONENTS = 30


@dataclass(frozen=True)
class Views:
    """Each view has columns of mean 0 and of about unit size.

    Attributes
    ----------
    knots, levels : (n_features, N_KNOTS) a scaled feature's quantiles, and the rank that stands for each.
    axes : (n_features, n_components) the principal axes, each divided by the root of its standard deviation.
        That is half way to whitening: faint directions get a hearing, and noise does not drown the loud ones.
    """

    scaling: Scaling
    knots: Array
    levels: Array
    axes: Array

    @classmethod
    def of(cls, X: Array, features: Features) -> Self:
        scaling = _fit_scaling(X, features)
        scaled = scaling.apply(X)
        return cls(scaling, *_fit_ranks(scaled), _fit_axes(scaled))

    def scaled(self, X: Array) -> Array:
        return self.scaling.apply(X)

    def ranks(self, X: Array) -> Array:
        columns = zip(self.scaled(X).T, self.knots, self.levels, strict=True)
        return np.column_stack([np.interp(*column) for column in columns])

    def components(self, X: Array) -> Array:
        return self.scaled(X) @ self.axes


def _fit_scaling(X: Array, features: Features) -> Scaling:
    low, high = X.min(axis=0), X.max(axis=0)
    span = np.where(high > low, high - low, 1.0)
    scale = span * ((X - low) / span).std(axis=0)  # in units of the range, squares neither overflow nor vanish
    if (topics := features.of_kind("topic")).any():
        scale[topics] = scale[topics].max()  # the later topics are fainter for a reason
    two_valued = ((low == X) | (high == X)).all(axis=0)
    scale[two_valued] = span[two_valued] / 2  # by its deviation, a rare category would outshout every number
    return Scaling(X.mean(axis=0), np.where(high > low, scale, np.inf))


def _fit_ranks(scaled: Array) -> tuple[Array, Array]:
    ordered = np.sort(scaled.T, axis=1)
    knots = ordered[:, np.linspace(0, len(scaled) - 1, N_KNOTS).round().astype(int)]
    levels = np.zeros(knots.shape)
    for column, at, level in zip(ordered, knots, levels, strict=True):
        middle_ranks = np.searchsorted(column, at, "left") + np.searchsorted(column, at, "right")
        ranks = np.interp(column, at, middle_ranks)
        level[:] = (middle_ranks - ranks.mean()) * column.std() / (ranks.std() or 1.0)
    return knots, levels


def _fit_axes(scaled: Array) -> Array:
    wide = scaled.shape[1] > len(scaled)
    gram = scaled @ scaled.T if wide else scaled.T @ scaled
    squares, axes = linalg.eigh(gram, subset_by_index=(max(0, len(gram) - MOST_COMPONENTS), len(gram) - 1))
    real = np.flatnonzero(squares > 1e-9 * squares[-1])[::-1]
    if not len(real):
        return np.zeros((scaled.shape[1], 1))
    squares, axes = squares[real], axes[:, real]
    axes = (scaled.T @ axes / np.sqrt(squares) if wide else axes) / squares**0.25
    return axes / np.sqrt(np.mean((scaled @ axes) ** 2))
