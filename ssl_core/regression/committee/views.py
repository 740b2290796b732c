"""Ways to see the same rows, all learnt without a label. Unlabelled rows make each of them more exact."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from scipy import linalg

from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.decomposition import Projection
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array

MOST_AXES, ROWS_AN_AXIS = 100, 4
"""Axes from fewer rows each would fit those rows so closely that no new row looked like them."""
MOST_COMPONENTS, LEADING_COMPONENTS = 30, 4
LEAST_RIDGE = 0.01


class View(Protocol):
    def apply(self, X: Array) -> Array:
        """Columns of mean 0 and of about unit size."""


type ViewName = Literal["scaled", "components", "surprises", "manifold"]
type Views = dict[ViewName, View]


@stored("surprises")
@dataclass(frozen=True)
class Surprises:
    """The features, their leading components, and how far each lies from what the others predict of it.

    Among correlated features, the target often hangs on just that: few rooms for so many households.

    Attributes
    ----------
    axes : (n_features, n_axes) the principal axes of the scaled rows.
    deviations : (n_leading,) along the first of them.
    redundant : the features that the others mostly explain.
    loadings : (n_axes, n_redundant) turn the components into what those features have in common with the others.
    scales : (n_redundant,) the deviation of what is left.
    """

    scaling: Scaling
    axes: Array
    deviations: Array
    redundant: Array
    loadings: Array
    scales: Array

    def apply(self, X: Array) -> Array:
        scaled = self.scaling.apply(X)
        components = scaled @ self.axes
        surprises = scaled[:, self.redundant] - components @ self.loadings
        return np.hstack([scaled, components[:, : len(self.deviations)] / self.deviations, surprises / self.scales])


def linear_views(X: Array, features: Features) -> Views:
    """All views but the manifold, which the labelled rows alone are too few to show."""
    scaling = _fit_scaling(X, features)
    scaled = scaling.apply(X)
    variances, axes = _spectrum(scaled)
    n_axes = int(np.clip(len(X) // ROWS_AN_AXIS, 1, MOST_AXES))
    ridge = variances[n_axes:].max(initial=LEAST_RIDGE)
    variances, axes = variances[:n_axes], np.ascontiguousarray(axes[:, :n_axes])

    # Half way to whitening: faint directions get a hearing, and noise does not drown the loud ones.
    deviations = np.sqrt(variances[:MOST_COMPONENTS])
    half_whitened = axes[:, :MOST_COMPONENTS] / np.sqrt(deviations * deviations.mean())

    # Each feature's ridge regression on the others, all read off the one spectrum.
    shared = variances / (variances + ridge)
    unexplained = ridge / (1 - axes**2 @ shared)
    redundant = np.flatnonzero((unexplained < 0.5) & (axes**2 @ variances > scaled.var(axis=0) / 2))
    loadings = np.ascontiguousarray(shared[:, None] * axes[redundant].T)
    scales = np.maximum((scaled[:, redundant] - scaled @ axes @ loadings).std(axis=0), 1e-9)
    return {
        "scaled": scaling,
        "components": Projection(scaling, 0.0, half_whitened, np.zeros(len(deviations))),
        "surprises": Surprises(scaling, axes, deviations[:LEADING_COMPONENTS], redundant, loadings, scales),
    }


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
