"""Three ways to see the same rows, all learnt without a label. Unlabelled rows make each of them more exact."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from ssl_core.features import Array, Features
from ssl_core.scaling import Scaling

MOST_AXES, ROWS_AN_AXIS = 100, 4
"""Axes from fewer rows each would fit those rows so closely that no new row looked like them."""
MOST_COMPONENTS, LEADING_COMPONENTS = 30, 4
LEAST_RIDGE = 0.01


@dataclass(frozen=True)
class Views:
    """Each view has columns of mean 0 and of about unit size.

    Attributes
    ----------
    axes : (n_features, n_axes) the principal axes of the scaled rows, with the `variances` along them.
    shared : (n_axes,) how much of each component counts as common to the features, and not as one feature's own.
    redundant : the features that the others mostly explain.
    surprise_scales : (n_redundant,) the deviation of what the others leave of each.
    """

    scaling: Scaling
    axes: Array
    variances: Array
    shared: Array
    redundant: Array
    surprise_scales: Array

    @classmethod
    def of(cls, X: Array, features: Features) -> Self:
        scaling = _fit_scaling(X, features)
        scaled = scaling.apply(X)
        variances, axes = _spectrum(scaled)
        n_axes = int(np.clip(len(X) // ROWS_AN_AXIS, 1, MOST_AXES))
        ridge = variances[n_axes:].max(initial=LEAST_RIDGE)
        variances, axes = variances[:n_axes], np.ascontiguousarray(axes[:, :n_axes])
        shared = variances / (variances + ridge)
        unexplained = ridge / (1 - axes**2 @ shared)
        redundant = np.flatnonzero((unexplained < 0.5) & (axes**2 @ variances > scaled.var(axis=0) / 2))
        surprises = scaled[:, redundant] - scaled @ axes * shared @ axes[redundant].T
        return cls(scaling, axes, variances, shared, redundant, np.maximum(surprises.std(axis=0), 1e-9))

    def scaled(self, X: Array) -> Array:
        return self.scaling.apply(X)

    def components(self, X: Array) -> Array:
        """Half way to whitening: faint directions get a hearing, and noise does not drown the loud ones."""
        deviations = np.sqrt(self.variances[:MOST_COMPONENTS])
        return self.scaled(X) @ (self.axes[:, :MOST_COMPONENTS] / np.sqrt(deviations * deviations.mean()))

    def surprises(self, X: Array) -> Array:
        """The features, their leading components, and how far each lies from what the others predict of it.

        Among correlated features, the target often hangs on just that: few rooms for so many households.
        """
        scaled = self.scaled(X)
        components = scaled @ self.axes
        surprises = scaled[:, self.redundant] - components * self.shared @ self.axes[self.redundant].T
        leading = components[:, :LEADING_COMPONENTS] / np.sqrt(self.variances[:LEADING_COMPONENTS])
        return np.hstack([scaled, leading, surprises / self.surprise_scales])


def _fit_scaling(X: Array, features: Features) -> Scaling:
    low, high = X.min(axis=0), X.max(axis=0)
    span = np.where(high > low, high - low, 1.0)
    scale = span * ((X - low) / span).std(axis=0)  # in units of the range, squares neither overflow nor vanish
    if (topics := features.of_kind("topic")).any():
        scale[topics] = scale[topics].max()  # the later topics are fainter for a reason
    two_valued = ((low == X) | (high == X)).all(axis=0)
    scale[two_valued] = span[two_valued] / 2  # by its deviation, a rare category would outshout every number
    return Scaling(X.mean(axis=0), np.where(high > low, scale, np.inf))


def _spectrum(scaled: Array) -> tuple[Array, Array]:
    """The largest variances above zero and their axes, from the smaller of the two Gram matrices."""
    wide = scaled.shape[1] > len(scaled)
    gram = scaled @ scaled.T if wide else scaled.T @ scaled
    squares, axes = linalg.eigh(gram, subset_by_index=(max(0, len(gram) - MOST_AXES - 1), len(gram) - 1))
    real = np.flatnonzero(squares > 1e-9 * squares[-1])[::-1]
    if not len(real):
        return np.ones(1), np.zeros((scaled.shape[1], 1))
    squares, axes = squares[real], axes[:, real]
    return squares / len(scaled), scaled.T @ axes / np.sqrt(squares) if wide else axes
