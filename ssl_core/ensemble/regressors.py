"""Learners of a measurement: Gaussian processes, networks, and any learner on a less skewed target."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ssl_core.ensemble.dataset import MERGED_FOLDS, Dataset
from ssl_core.ensemble.learner import Fits, Learner, Tuned
from ssl_core.loop import Model
from ssl_core.models.gaussian_process import GaussianProcess, Observations
from ssl_core.models.network import RegressionNetworks, fit_regression_networks
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import thread_map

MOST_TUNING_ROWS, MANY_LABELS, TUNINGS_OF_MANY_LABELS = 400, 250, 3
MOST_LANDMARKS = 1500
"""Beyond these many labels, each fit takes a sample of its own, and the cost stops growing."""
POWERS = np.linspace(-0.45, 2.45, 30)
"""They miss 0 and 2, where the transform's formula has only a limit."""
LEAST_GAIN = 2.0
"""In log-likelihood, or the skew may be chance. A needless warp would bend a trend."""
N_KNOTS, WARPED_REACH = 400, 0.25
"""So far beyond the labels, as a share of their range, the inverse goes on as a straight line. It would grow fast."""
FAR = 100.0


@dataclass(frozen=True)
class Process(GaussianProcess):
    """It is tuned within each fold, or its held-out answers would flatter it. The final model averages the tunings."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        observations = Observations(data.X, data.y, data.weights, data.groups)
        n_tunings = MERGED_FOLDS if len(data.y) < MANY_LABELS else TUNINGS_OF_MANY_LABELS
        merged, stand_ins = data.merged(n_tunings)

        def shuffled(train: Array, number: int) -> Array:
            return np.random.default_rng([data.seed, number]).permutation(np.flatnonzero(train))

        def tune(fold: int) -> Array:
            rows, weights = (part[:MOST_TUNING_ROWS] for part in data.distinct(shuffled(merged.train[fold], fold)))
            return self.tune(
                observations.take(rows)._replace(weights=weights), np.random.default_rng([data.seed, fold])
            )

        def condition(number: int) -> Model:
            rows = shuffled(data.train[0 if tuned else number], number)[:MOST_LANDMARKS]
            return self.condition(vectors[number if tuned else stand_ins[number]], observations.take(rows))

        vectors = tuned["vectors"] if tuned else np.array(thread_map(tune, range(len(merged.train))))
        models = thread_map(condition, range(len(vectors if tuned else stand_ins)))
        return Fits(models, tuned={"vectors": vectors[-n_tunings:]})  # forward in time, the last have seen most


class Networks:
    """Each fold's network learns without its fold, and then goes on with every label to be part of the final model."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        if tuned:
            return Fits([RegressionNetworks(tuple(tuned["sizes"].tolist()), tuned["parameters"])])
        merged, stand_ins = data.merged()
        blind, final = fit_regression_networks(data.X, data.y, merged.train, merged.held_out, data.seed, data.weights)
        models = [replace(blind, parameters=blind.parameters[[fold]]) for fold in stand_ins]
        return Fits(models, tuned={"sizes": np.array(final.sizes), "parameters": final.parameters})


@stored("interpolated")
@dataclass(frozen=True)
class Interpolated(Model):
    """A model's answers, looked up in a rising table, and held within its ends."""

    model: Model
    inner: Array
    outer: Array

    def predict(self, X: Array) -> Array:
        return np.interp(self.model.predict(X), self.inner, self.outer)


@dataclass(frozen=True)
class Warped:
    """Learns the labels under the power transform that makes them most normal (Yeo and Johnson 2000).

    With `logarithm`, a target that is never negative takes that instead.
    The inverse of a mean is no mean, so an answer is averaged over the held-out errors as it is turned back
    (Duan 1983).
    """

    learner: Learner
    logarithm: bool = False

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        is_amount = self.logarithm and data.y.min() > data.zero - 1e-9
        warp, values = _logarithm(data.y, data.zero) if is_amount else _best_power(data.y)
        warped, inner = warp(data.y), warp(values)
        warped, inner = ((part - warped.mean()) / warped.std() for part in (warped, inner))
        fits = self.learner.fit(replace(data, y=warped), {key: tuned[key] for key in tuned.keys() - {"errors"}})
        slopes = np.diff(values)[[0, -1]] / np.diff(inner)[[0, -1]]
        if is_amount:
            slopes[0] = 0
        inner = np.concatenate([inner[:1] - FAR, inner, inner[-1:] + FAR])
        values = np.concatenate([values[:1] - FAR * slopes[0], values, values[-1:] + FAR * slopes[1]])
        if data.held_out.any():
            errors = warped[data.held_out.nonzero()[1]] - fits.held_out(data.X, data.held_out)
            errors = np.quantile(errors, np.linspace(0.025, 0.975, 20))
            if not data.held_out.any(axis=0).all():  # forward in time, their mean is a drift that no fold may know
                errors -= errors.mean()
        else:
            errors = tuned.get("errors", np.zeros(1))
        outer = np.interp(inner[:, None] + errors, inner, values).mean(axis=1)
        models = [Interpolated(model, inner, outer) for model in fits.models]
        return Fits(models, fits.steps, {**fits.tuned, "errors": errors})


def _best_power(y: Array) -> tuple[Callable[[Array], Array], Array]:
    """The transform, and rising values that span all answers."""
    stretch = np.mean(np.sign(y) * np.log1p(np.abs(y)))

    def cost(power: float) -> float:
        return len(y) * (np.log(_yeo_johnson(y, power).std()) - power * stretch) + LEAST_GAIN * (power != 1)

    power = min([1.0, *POWERS], key=cost)
    values = np.linspace(y.min() - WARPED_REACH * np.ptp(y), y.max() + WARPED_REACH * np.ptp(y), N_KNOTS)
    return partial(_yeo_johnson, power=power), values


def _logarithm(y: Array, zero: float) -> tuple[Callable[[Array], Array], Array]:
    """As `_best_power`. If some labels are 0, all are raised by half of a small one."""
    if (is_zero := y < zero + 1e-9).any():
        zero -= np.quantile(y[~is_zero] - zero, 0.25) / 2
    low, high = np.log([y.min() - zero, y.max() - zero])
    logs = np.linspace(low - (high - low) / 2, high + min(WARPED_REACH * (high - low), np.log(2)), N_KNOTS)
    return lambda values: np.log(values - zero), zero + np.exp(logs)


def _yeo_johnson(y: Array, power: float) -> Array:
    powers = np.where(y >= 0, power, 2 - power)
    return np.sign(y) * np.expm1(powers * np.log1p(np.abs(y))) / powers
