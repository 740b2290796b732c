"""How far to trust each answer: intervals and probabilities, calibrated on held-out labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, ndtri, softmax, stdtrit

from ssl_core.evaluation.decisions import Decision
from ssl_core.models.graph.neighbors import nearest
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced
from ssl_core.utils.parallel import map_rows

MOST_CALIBRATION_ROWS = 3000
SHARPNESSES = np.geomspace(1 / 32, 32, 31)
RELIABILITIES = 1 - np.geomspace(0.001, 1, 19)
TILTS = np.linspace(-1.5, 1.5, 13)

DISPERSION = 0.7
"""The squared coefficient of variation of an error's size: 0.57 if errors are normal, and 1 if they are Laplace's."""
LEVEL_PRIORS, FEATURE_PRIORS = (0.25, 0.1), (1e-4, 0.07, 0.2)
"""How much the logarithm of the error's size is expected to change over one deviation of an input."""
FARTHEST_INPUT = 2.5
DISTANCE_SHARES = expit(np.linspace(-6, 8, 57))
LABELS_FOR_SKEW = 100


@stored("novelty")
@dataclass(frozen=True)
class Novelty:
    """`landmarks` are labelled rows after `scaling`. Nine in ten held-out labelled rows lay within `usual` of one."""

    scaling: Scaling
    landmarks: Matrix
    usual: float

    def distances(self, X: Matrix) -> Array:
        """From each row to the nearest labelled one, as a multiple of the usual."""
        return map_rows(lambda rows: nearest_distances(self.scaling.apply(rows), self.landmarks), X) / self.usual


def nearest_distances(rows: Matrix, points: Matrix) -> Array:
    """From each of `rows` to the nearest of `points`."""
    return np.sqrt(nearest(rows, points, 1)[1][:, 0], dtype=np.float64)


@dataclass(frozen=True)
class Circumstances:
    """What, besides its answer, tells how uncertain each of some rows is.

    Attributes
    ----------
    features : (n_rows, n_leading) the features that the model relies on most.
    distances : as `Novelty` gives them.
    lost : the squared error that the row's unusable cells are expected to add.
    """

    features: Array
    distances: Array
    lost: Array

    def take(self, rows: Array) -> Circumstances:
        return Circumstances(self.features[rows], self.distances[rows], self.lost[rows])


@stored("error_model")
@dataclass(frozen=True)
class ErrorModel:
    """A gamma regression of an error's size on the answer's rank, its extremeness, and the leading features.

    `knots` are quantiles of the answers. The inputs are standardised, and held to the range that was seen.
    """

    knots: Array
    centre: Array
    scale: Array
    coef: Array

    @classmethod
    def fit(cls, values: Array, features: Array, sizes: Array, rows_a_unit: float) -> tuple[Self, Array]:
        """Also each row's scale as fitted without it. The features count only as far as that improves those."""
        model = cls(np.quantile(values, np.linspace(0, 1, 21)), np.zeros(1), np.ones(1), np.zeros(0))
        raw = model._raw_inputs(values, features)
        model = replace(
            model, centre=raw.mean(axis=0), scale=np.where(np.ptp(raw, axis=0) > 0, raw.std(axis=0), np.inf)
        )
        inputs, sizes = model._inputs(values, features), np.maximum(sizes / (sizes.mean() or 1), 1e-6)

        def regress(feature_prior: float) -> tuple[Array, Array]:
            priors = np.array([1.0, *LEVEL_PRIORS, *[feature_prior] * features.shape[1]])
            solver = np.linalg.solve(inputs.T @ inputs + np.diag(DISPERSION * rows_a_unit / priors**2), inputs.T)
            logs = np.zeros(len(sizes))
            for _ in range(12):  # Fisher scoring, whose weights are constant under the log link
                residuals = np.minimum(sizes / np.exp(logs) - 1, 5)
                logs = inputs @ (coef := solver @ (logs + residuals))
            leverage = np.minimum(rows_a_unit * np.einsum("ij,ji->i", inputs, solver), 0.5)
            return coef, np.exp(logs - residuals * leverage / (1 - leverage))

        coef, scales = min(map(regress, FEATURE_PRIORS), key=lambda fit: np.sum(sizes / fit[1] + np.log(fit[1])))
        return replace(model, coef=coef), scales

    def predict(self, values: Array, features: Array) -> Array:
        return np.exp(self._inputs(values, features) @ self.coef)

    def _raw_inputs(self, values: Array, features: Array) -> Array:
        rank = ndtri(np.interp(values, self.knots, np.linspace(0.01, 0.99, len(self.knots))))
        return np.column_stack([rank, (np.clip(values, *self.knots[[0, -1]]) - self.knots.mean()) ** 2, features])

    def _inputs(self, values: Array, features: Array) -> Array:
        standard = (self._raw_inputs(values, features) - self.centre) / self.scale
        return np.column_stack([np.ones(len(values)), np.clip(standard, -FARTHEST_INPUT, FARTHEST_INPUT)])


@stored("intervals")
@dataclass(frozen=True)
class Intervals:
    """Cross-conformal intervals, whose half-width is `radius` times the row's scale.

    Attributes
    ----------
    skew : how many times as far the interval reaches above the answer as below it.
    distance_share : how much of the squared error grows with the squared distance from the labels.
    nearest : a smaller distance counts as this one.
    """

    radius: float
    level: float = 0.9
    skew: float = 1.0
    distance_share: float = 1.0
    nearest: float = 1.0
    error_model: ErrorModel | None = None

    @classmethod
    def fit(cls, truth: Array, values: Array, rows: Circumstances, n_units: int, level: float) -> Self:
        errors, rows_a_unit = truth - values, len(truth) / n_units
        intervals = cls(0.0, level, 1.0, _distance_share(np.abs(errors), rows.distances, n_units), nearest=0.0)
        scales = intervals.scales(values, rows)
        error_model, own = ErrorModel.fit(values, rows.features, np.abs(errors) / scales, rows_a_unit)
        scales = scales * own

        below, above = np.quantile(errors / scales, [(1 - level) / 2, (1 + level) / 2]) * [-1, 1]
        skew = (
            np.clip(above / below, 1 / 4, 4) ** (n_units / (n_units + LABELS_FOR_SKEW))
            if min(below, above) > 0
            else 1.0
        )
        scales = scales * np.sqrt(skew) ** np.sign(errors)
        unexplained = np.sqrt(np.maximum(errors**2 - ndtri((1 + level) / 2) ** 2 * rows.lost, 0))
        radius = max(
            _conformal(unexplained / scales, n_units, level), _conformal(np.abs(errors) / scales, n_units, level) / 2
        )
        return replace(intervals, radius=radius, skew=float(skew), error_model=error_model)

    def scales(self, values: Array, rows: Circumstances) -> Array:
        """The size of each row's error, up to a factor, if all its cells are usable."""
        scales = np.sqrt(1 - self.distance_share + self.distance_share * np.maximum(rows.distances, self.nearest) ** 2)
        return scales * self.error_model.predict(values, rows.features) if self.error_model else scales

    def ends(self, values: Array, rows: Circumstances) -> tuple[Array, Array]:
        squares, added = (self.radius * self.scales(values, rows)) ** 2, ndtri((1 + self.level) / 2) ** 2 * rows.lost
        return values - np.sqrt(squares / self.skew + added), values + np.sqrt(squares * self.skew + added)


def _conformal(scores: Array, n_units: int, level: float) -> float:
    """The score that a new one stays below with this chance. With too few for that rank, assume a normal tail."""
    rank = level * (n_units + 1) / n_units
    radius = np.quantile(scores, min(rank, 1), method="interpolated_inverted_cdf")
    return float(radius if rank <= 1 else max(radius, stdtrit(n_units, (1 + level) / 2) * np.sqrt(np.mean(scores**2))))


def _distance_share(sizes: Array, distances: Array, n_units: int) -> float:
    """Its posterior mean, under an even prior. So it is never 0, and a row far from every label is never trusted."""
    scales = np.sqrt(1 - DISTANCE_SHARES[:, None] + DISTANCE_SHARES[:, None] * distances**2)
    fit = -(np.log(scales).mean(axis=1) + np.log((sizes / scales).mean(axis=1) + 1e-300)) * n_units / DISPERSION
    return float(softmax(fit + np.log(DISTANCE_SHARES * (1 - DISTANCE_SHARES))) @ DISTANCE_SHARES)


@stored("confidence")
@dataclass(frozen=True)
class Confidence:
    """Calibrated probabilities.

    The model's are raised to the power `sharpness`, multiplied by `tilt` and normalised. Of their difference from the
    blind `guess`, a share `reliability` is believed, and less for a doubtful row.
    """

    sharpness: float
    reliability: float
    tilt: Array | float = 1.0
    guess: Array | None = None

    @classmethod
    def fit(
        cls,
        truth: Array,
        probabilities: Array,
        trust: Array | float,
        decision: Decision,
        reliabilities: Array = RELIABILITIES,
    ) -> Self:
        """The most probable, given the held-out labels. Only where classes are weighted can their order change."""
        rows = evenly_spaced(len(truth), MOST_CALIBRATION_ROWS)
        rows = rows[truth[rows] < probabilities.shape[1]]
        codes, trust = truth[rows].astype(int), np.broadcast_to(trust, len(truth))[rows]
        logs, n_classes = np.log(np.maximum(probabilities[rows], 1e-30)), probabilities.shape[1]
        counts = np.bincount(codes, minlength=n_classes) + 0.5 if decision.metric != "accuracy" else np.ones(n_classes)
        guess, tilts = counts / counts.sum(), TILTS if np.ptp(counts) else np.zeros(1)

        def log_posterior(sharpness: float, tilt: float) -> Array:
            sharp = softmax(sharpness * logs + (tilt + 1 - sharpness) * np.log(guess), axis=1)[
                np.arange(len(rows)), codes
            ]
            chances = guess[codes] + reliabilities[:, None] * trust * (sharp - guess[codes])
            # A few hits in a row do not prove certainty.
            return np.log(chances).sum(axis=1) + np.log1p(-reliabilities) / 2 - np.log(sharpness) ** 2 / 4 - tilt**2

        grid = np.array([[log_posterior(sharpness, tilt) for tilt in tilts] for sharpness in SHARPNESSES])
        sharpness, tilt, reliability = (
            float(values[i])
            for values, i in zip(
                (SHARPNESSES, tilts, reliabilities), np.unravel_index(grid.argmax(), grid.shape), strict=True
            )
        )
        return cls(sharpness, reliability, (guess / guess.max()) ** (tilt + 1 - sharpness), guess)

    def sharpened(self, probabilities: Array) -> Array:
        return softmax(self.sharpness * np.log(np.maximum(probabilities, 1e-30)) + np.log(self.tilt), axis=1)

    def probabilities(self, probabilities: Array, trust: Array | float) -> Array:
        """`trust` is 1 for an ordinary row, and 0 for one of which nothing is known."""
        guess = 1 / probabilities.shape[1] if self.guess is None else self.guess
        return guess + self.reliability * np.reshape(trust, (-1, 1)) * (self.sharpened(probabilities) - guess)
