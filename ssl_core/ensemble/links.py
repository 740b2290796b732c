"""From the members' scores to the user's answers: the target's units, or calibrated probabilities."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.familiarity import Familiarity
from ssl_core.models.linear import softmax
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

REACH = 20.0
"""How far a trend may go on beyond the labels, as a multiple of their range."""
STRAY = 0.25
"""How far beyond both the labels and the median member another may answer, as a share of the labels' range."""
TIES_AT_A_LIMIT = 3
"""So many labels at the very least or greatest value show a floor or a ceiling, such as zero sales."""
KNEE, USUAL_SHARPNESS = 0.05, 1.3
SHARPNESSES, OFFSET_FACTORS = np.geomspace(0.1, 15, 50), np.linspace(-1, 1, 21)
RARE_SHARE = 0.3
"""Of an even share."""
MOST_CALIBRATION_ROWS, MOST_CALIBRATION_CELLS = 3000, 100_000


@stored("rescaling")
@dataclass(frozen=True)
class Rescaling:
    """Members learn a measurement at mean 0 and deviation 1. Their scores are held between `low` and `high`.

    On that scale, the labels run from `least` to `most`.
    """

    centre: float
    scale: float
    low: float = -np.inf
    high: float = np.inf
    least: float = -np.inf
    most: float = np.inf

    @classmethod
    def fit(cls, y: Array) -> Self:
        low, high, span = y.min(), y.max(), np.ptp(y)
        centre, scale = float(y.mean()), float(span * ((y - low) / span).std())
        is_open = np.array([(y == low).sum(), (y == high).sum()]) < TIES_AT_A_LIMIT
        limits = [low, high] + is_open * [-REACH * span, REACH * span]
        return cls(centre, scale, *((np.append(limits, [low, high]) - centre) / scale).tolist())

    def bound(self, scores: Array) -> Array:
        return scores.clip(self.low, self.high)

    def mix(self, scores: Array, weights: Array) -> Array:
        """The mean of (n_members, n_rows) scores. No held-out label shows that a member runs away on a far row."""
        weights, margin = np.broadcast_to(weights, scores.shape), STRAY * (self.most - self.least)
        far = np.flatnonzero(((scores < self.least - margin) | (scores > self.most + margin)).any(axis=0))
        if len(far):
            median = np.quantile(scores[:, far], 0.5, axis=0, weights=weights[:, far], method="inverted_cdf")
            scores, ends = scores.copy(), (np.minimum(median, self.least), np.maximum(median, self.most))
            scores[:, far] = scores[:, far].clip(ends[0] - margin, ends[1] + margin)
        return reduce(np.add, weights * scores)  # in one order, however many rows there are

    def answer(self, scores: Array, X: Matrix | None = None) -> Array:
        return self.centre + self.scale * scores


@stored("softmax_link")
@dataclass(frozen=True)
class Softmax:
    """Log-probabilities are `offsets` plus `sharpness` times the evidence.

    On an unfamiliar row they tend to even odds, and so keep their order, except that a rare class stays unlikely.

    Attributes
    ----------
    priors : (n_classes,) of the labels. With them, the evidence is the shares on a scale like the logarithm, which
        tells a rare class's small shares apart. A model of format 1 has none, and takes the shares as they are.
    """

    sharpness: float
    offsets: Array
    priors: Array | None = None
    familiarity: Familiarity | None = None

    def bound(self, scores: Array) -> Array:
        return scores

    @staticmethod
    def mix(scores: Array, weights: Array) -> Array:
        return reduce(np.add, weights[..., None] * scores)

    def answer(self, scores: Array, X: Matrix | None = None) -> Array:
        trust = 1.0 if X is None or self.familiarity is None else self.familiarity.of(X)[:, None]
        usual = 0.0 if self.priors is None else np.log(np.minimum(self.priors * len(self.priors) / RARE_SHARE, 1))
        return softmax(usual + trust * (self.sharpness * _evidence(scores, self.priors) + self.offsets - usual))


def calibrate(shares: Array, data: Dataset) -> list[Softmax]:
    """The most probable link for these held-out shares: without each fold's labels in turn and, last, with all.

    A prior keeps the sharpness finite where no answer is wrong. The offsets are a multiple of the log-priors.
    """
    priors = np.average(data.y, axis=0, weights=data.weights)
    kept = evenly_spaced(len(shares), min(MOST_CALIBRATION_ROWS, MOST_CALIBRATION_CELLS // len(priors)))
    evidence, rows = _evidence(shares[kept], priors), data.held_out.nonzero()[1][kept]
    counts = data.weights[rows] / np.bincount(rows)[rows] * np.vstack([~data.held_out[:, rows], np.ones(len(rows))])
    truth, offsets = data.y[rows], np.log(priors)[:, None] * OFFSET_FACTORS

    def log_posterior(sharpness: float) -> Array:
        scores = sharpness * evidence
        scores -= scores.max(axis=1, keepdims=True)
        likelihoods = np.vecdot(scores, truth)[:, None] + truth @ offsets - np.log(np.exp(scores) @ np.exp(offsets))
        return counts @ likelihoods - 2 * np.log(sharpness / USUAL_SHARPNESS) ** 2 - 4 * OFFSET_FACTORS**2

    table = np.hstack([log_posterior(sharpness) for sharpness in SHARPNESSES])
    best = zip(*np.divmod(table.argmax(axis=1), len(OFFSET_FACTORS)), strict=True)
    return [Softmax(float(SHARPNESSES[i]), offsets[:, j].copy(), priors) for i, j in best]


def _evidence(shares: Array, priors: Array | None) -> Array:
    return shares if priors is None else np.arcsinh(shares / KNEE)
