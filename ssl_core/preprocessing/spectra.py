"""Recognise spectra and other curves among the columns, and correct them as chemometricians do."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
lazy from scipy import signal

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, evenly_spaced

FEWEST_CHANNELS, MOST_ROWS_INSPECTED = 24, 1000
MOST_ROUGHNESS = 0.1
"""One less the correlation of neighbouring channels."""
ORDER_MATTERS = 0.25
"""Neighbours must differ this much less than distant channels do. Columns that are merely correlated do not."""


def find_spectrum(X: Array) -> Array:
    """The indices of the longest run of columns along which each row is a smooth curve. It may be empty."""
    none, X = np.arange(0), X[evenly_spaced(len(X), MOST_ROWS_INSPECTED)]
    if X.shape[1] < FEWEST_CHANNELS:
        return none
    X = (X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    X /= np.maximum(X.std(axis=0), 1e-12)
    roughness = 1 - np.mean(X[:, 1:] * X[:, :-1], axis=0)
    # The median bridges a joint between two detectors, or a noisy band.
    runs = ndimage.label(ndimage.median_filter(roughness, FEWEST_CHANNELS + 1, mode="mirror") < MOST_ROUGHNESS)[0]
    longest = np.bincount(runs[runs > 0], minlength=2).argmax()
    pairs = np.flatnonzero((runs == max(longest, 1)) & (roughness < MOST_ROUGHNESS))
    if len(pairs) < FEWEST_CHANNELS:
        return none
    columns = np.arange(pairs[0], pairs[-1] + 2)
    distant = 1 - np.mean(X[:, columns] * X[:, np.roll(columns, len(columns) // 3)], axis=0)
    return columns if np.median(roughness[pairs]) < ORDER_MATTERS * np.median(distant) else none


@stored("scatter_correction")
@dataclass(frozen=True)
class ScatterCorrection:
    """The standard normal variate (Barnes, Dhanoa and Lister 1989): each spectrum at mean 0 and deviation 1."""

    def apply(self, X: Array) -> Array:
        return (X - X.mean(axis=1, keepdims=True)) / np.maximum(X.std(axis=1, keepdims=True), 1e-300)


@stored("derivative")
@dataclass(frozen=True)
class Derivative:
    """Of a parabola through each `window` of channels (Savitzky and Golay 1964). It removes a drifting baseline."""

    order: int
    window: int

    def apply(self, X: Array) -> Array:
        return signal.savgol_filter(X, self.window, 2, deriv=self.order, axis=1)
