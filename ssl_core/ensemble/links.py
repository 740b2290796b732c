"""From the members' scores to the user's answers: the target's units, or calibrated probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.familiarity import Familiarity
from ssl_core.models.linear import log_sum_exp, softmax
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

REACH = 20.0
"""How far a trend may go on beyond the labels, as a multiple of their range."""
TIES_AT_A_LIMIT = 3
"""So many labels at the very least or greatest value show a floor or a ceiling, such as zero sales."""
USUAL_SHARPNESS, SHARPNESSES = 5.0, np.geomspace(0.5, 40, 40)
MOST_CALIBRATION_ROWS = 3000


@stored("rescaling")
@dataclass(frozen=True)
class Rescaling:
    """Members learn a measurement at mean 0 and deviation 1. Their scores are held between `low` and `high`."""

    centre: float
    scale: float
    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def fit(cls, y: Array) -> Self:
        low, high, span = y.min(), y.max(), np.ptp(y)
        centre, scale = float(y.mean()), float(span * ((y - low) / span).std())
        is_open = np.array([(y == low).sum(), (y == high).sum()]) < TIES_AT_A_LIMIT
        return cls(centre, scale, *(([low, high] + is_open * [-REACH * span, REACH * span] - centre) / scale).tolist())

    def bound(self, scores: Array) -> Array:
        return scores.clip(self.low, self.high)

    def answer(self, scores: Array, X: Matrix | None = None) -> Array:
        return self.centre + self.scale * scores


@stored("softmax_link")
@dataclass(frozen=True)
class Softmax:
    """Log-probabilities are the shares times `sharpness`, plus `offsets`. On an unfamiliar row the shares fade."""

    sharpness: float
    offsets: Array
    familiarity: Familiarity | None = None

    def bound(self, scores: Array) -> Array:
        return scores

    def answer(self, scores: Array, X: Matrix | None = None) -> Array:
        trust = 1.0 if X is None or self.familiarity is None else self.familiarity.of(X)[:, None]
        return softmax(trust * self.sharpness * scores + self.offsets)


def calibrate(shares: Array, data: Dataset) -> list[Softmax]:
    """The likeliest link for these held-out shares: without each fold's labels in turn and, last, with all.

    A prior keeps the sharpness finite where no answer is wrong.
    """
    kept = evenly_spaced(len(shares), MOST_CALIBRATION_ROWS)
    shares, rows = shares[kept], data.held_out.nonzero()[1][kept]
    counts = data.weights[rows] / np.bincount(rows)[rows] * np.vstack([~data.held_out[:, rows], np.ones(len(rows))])
    right = np.vecdot(shares, data.y[rows])
    likelihoods = np.array([sharpness * right - log_sum_exp(sharpness * shares) for sharpness in SHARPNESSES])
    best = np.argmax(counts @ likelihoods.T - np.log(SHARPNESSES / USUAL_SHARPNESS) ** 2, axis=1)
    return [Softmax(sharpness, np.zeros(data.y.shape[1])) for sharpness in SHARPNESSES[best].tolist()]
