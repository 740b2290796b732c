"""Intervals and confidence, calibrated on held-out real labels. The saved model holds these, so they import little."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax, stdtrit

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, evenly_spaced

COVERAGE = 0.9
MOST_CALIBRATION_ROWS = 3000
SHARPNESSES = np.geomspace(1 / 32, 32, 41)
RELIABILITIES = 1 - np.geomspace(0.001, 1, 25)


@stored("intervals")
@dataclass(frozen=True)
class Intervals:
    """Cross-conformal intervals. A row's half-width is `radius` times its stretch."""

    radius: float

    @classmethod
    def fit(cls, truth: Array, values: Array, stretch: Array) -> Self:
        scores = np.abs(truth - values) / stretch
        radius = np.quantile(scores, COVERAGE, method="weibull")  # the conformal rank, 0.9 (n + 1)
        if COVERAGE * (len(scores) + 1) > len(scores):  # no residual has that rank, so assume a normal tail
            radius = max(radius, stdtrit(len(scores), (1 + COVERAGE) / 2) * np.sqrt(np.mean(scores**2)))
        return cls(float(radius))

    def columns(self, values: Array, stretch: Array) -> dict[str, Array]:
        return {"lower": values - self.radius * stretch, "upper": values + self.radius * stretch}


@stored("confidence")
@dataclass(frozen=True)
class Confidence:
    """The chance that the most probable class is right.

    Probabilities are raised to the power `sharpness` and normalised. Of the winner's lead over a blind guess, a
    share `reliability` is believed, and less for a stretched row. No prediction changes.
    """

    sharpness: float
    reliability: float

    @classmethod
    def fit(cls, truth: Array, probabilities: Array, stretch: Array) -> Self:
        """The pair under which the held-out hits and misses are most likely."""
        rows = evenly_spaced(len(truth), MOST_CALIBRATION_ROWS)
        probabilities, stretch = probabilities[rows], stretch[rows]
        right = probabilities.argmax(axis=1) == truth[rows]
        targets = (right * len(rows) + 0.5) / (len(rows) + 1)  # a few hits in a row do not prove certainty

        def log_posterior(sharpness: float) -> Array:
            chance = _chance(probabilities, sharpness, RELIABILITIES[:, None] / stretch)
            return np.log(chance) @ targets + np.log1p(-chance) @ (1 - targets) - np.log(sharpness) ** 2 / 4

        grid = np.array([log_posterior(sharpness) for sharpness in SHARPNESSES])
        best = np.unravel_index(grid.argmax(), grid.shape)
        return cls(float(SHARPNESSES[best[0]]), float(RELIABILITIES[best[1]]))

    def columns(self, probabilities: Array, stretch: Array) -> dict[str, Array]:
        return {"confidence": _chance(probabilities, self.sharpness, self.reliability / stretch)}


def _chance(probabilities: Array, sharpness: float, believed: Array) -> Array:
    winner = softmax(sharpness * np.log(np.maximum(probabilities, 1e-30)), axis=1).max(axis=1)
    guess = 1 / probabilities.shape[1]
    return guess + believed * (winner - guess)
