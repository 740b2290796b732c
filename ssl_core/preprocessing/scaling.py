"""Put features on one scale, without looking at a label."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix, dense

FEWEST_PIXELS = 16
PIXEL_RANGE_RATIO = 2.0
FEWEST_WORDS = 100
WORD_DENSITY = 0.1


@stored("scaling")
@dataclass(frozen=True)
class Scaling:
    """`(X - offset) / scale`. A column that is mostly zeros has no offset, so sparse rows stay sparse."""

    offset: Array
    scale: Array

    def apply(self, X: Matrix) -> Matrix:
        if not sparse.issparse(X):
            scaled = X - self.offset
            scaled /= self.scale
            return scaled
        every_row = sparse.csr_array(np.ones((X.shape[0], 1)))
        scaled = sparse.csr_array(X - every_row @ sparse.csr_array(self.offset[None]))
        scaled.sum_duplicates()
        scaled.data /= self.scale[scaled.indices]
        return scaled


def fit_scaling(X: Matrix, features: Features, find_shared_unit: bool = True) -> Scaling:
    """Give each number a deviation of 1, and leave indicators, words and topics as they are.

    Numbers that seem to share a unit, as pixels and word counts do, share one scale: apart, the quiet ones would
    be blown up into noise. The result depends on the values alone, and not on whether `X` is sparse.
    """
    n_rows, n_features = X.shape
    low, high = _as_vector(X.min(axis=0)), _as_vector(X.max(axis=0))
    density = _as_vector((X != 0).sum(axis=0)) / n_rows
    numbers, varies = features.of_kind("number"), high > low
    offset = np.where(varies, np.where(numbers & (density > 0.5), _as_vector(X.mean(axis=0)), 0.0), low)
    # Squares are taken in units of the range, where they can neither overflow nor vanish.
    span = np.where(varies, high - low, 1.0)
    deviation = span * np.sqrt(column_variances(Scaling(offset, span).apply(X)))

    scale, scaled = np.ones(n_features), numbers & varies
    scale[scaled] = deviation[scaled]
    if find_shared_unit and scaled.any():
        alike = span[scaled].max() / np.median(span[scaled])
        if scaled.sum() >= FEWEST_WORDS and density[scaled].mean() < WORD_DENSITY and low[scaled].min() >= 0:
            scale[numbers] = np.linalg.norm(deviation[scaled])  # rows about 1 long, like TF-IDF
        elif scaled.sum() >= FEWEST_PIXELS and alike <= PIXEL_RANGE_RATIO:
            scale[numbers] = np.linalg.norm(deviation[scaled]) / np.sqrt(scaled.sum())
    return Scaling(offset, scale)


def fit_standardization(X: Array, features: Features) -> Scaling:
    """`fit_scaling` for a model that weighs each dense feature itself: all are centred, and a constant drops out."""
    low, high = X.min(axis=0), X.max(axis=0)
    scale = fit_scaling(X, Features.numbers(features.names), find_shared_unit=False).scale
    if (topics := features.of_kind("embedding", "topic")).any():
        scale[topics] = scale[topics].max()  # the later topics are fainter for a reason
    scale[features.of_kind("vector")] = 1.0
    two_valued = ((low == X) | (high == X)).all(axis=0)
    scale[two_valued] = (high - low)[two_valued] / 2  # by its deviation, a rare category would outshout every number
    return Scaling(X.mean(axis=0), np.where(high > low, scale, np.inf))


def fit_unit_variance(X: Matrix) -> Scaling:
    """One scale for all features, which gives them a total variance of 1, so that one setting suits every table."""
    mean = np.zeros(X.shape[1]) if sparse.issparse(X) else X.mean(axis=0)
    variance = column_variances(X if sparse.issparse(X) else X - mean).sum()
    return Scaling(mean, np.full(X.shape[1], np.sqrt(variance) if variance > 1e-20 else 1.0))


def column_variances(X: Matrix) -> Array:
    """For columns whose mean is not far from zero, as after `Scaling.apply`."""
    squares = _as_vector(X.multiply(X).sum(axis=0)) if sparse.issparse(X) else np.einsum("ij,ij->j", X, X)
    return np.maximum(squares / X.shape[0] - _as_vector(X.mean(axis=0)) ** 2, 0.0)


def _as_vector(reduced: Matrix) -> Array:
    return np.ravel(dense(reduced))
