"""Gaussian processes, tuned once for each fold so that their held-out answers do not flatter them."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.optimize import Bounds, minimize

from ssl_core.loop import Model
from ssl_core.persistence.tags import stored
from ssl_core.regression.committee.kernel import MIXTURE_SPREAD, Kernel, invert
from ssl_core.regression.committee.lesson import Fit, Lesson
from ssl_core.regression.committee.views import View, ViewName
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows, thread_map

MOST_TUNING_ROWS = 400
MOST_ANCHORS = 1500
"""Beyond these many labels, each fold takes a sample of its own, and the cost stops growing."""
MAX_STEPS, MAX_STEPS_WITH_MIXTURES = 25, 40
LOSS_SCALE = 0.02
"""L-BFGS-B's first step is as long as the gradient, which would take it straight to the bounds."""
CACHED_ROWS = 128


@dataclass(frozen=True)
class Process:
    """One kind of Gaussian process.

    Attributes
    ----------
    order, n_mixtures, relevance_spread : as for `Kernel`.
    view : how it sees the rows.
    """

    order: Literal[1, 3, 5]
    view: ViewName
    n_mixtures: int = 0
    relevance_spread: float = 1.2

    def fit(self, lesson: Lesson, tuned: Array | None = None) -> Fit:
        view = lesson.views[self.view]
        rows, y, training = view.apply(lesson.X), lesson.y, lesson.training
        kernel = Kernel(self.order, rows.shape[1], self.n_mixtures, self.relevance_spread)
        held_out = np.empty(len(y))

        def fit_fold(fold: int) -> tuple[Array, Posterior, Posterior]:
            random = np.random.default_rng([lesson.seed, fold])
            shuffled = random.permutation(len(y))
            seen, anchors = shuffled[training[fold, shuffled]][:MOST_TUNING_ROWS], shuffled[:MOST_ANCHORS]
            vector = _tune(kernel, rows[seen], y[seen], random) if tuned is None else tuned[fold]
            own = ~training[fold, anchors]
            posterior, blind, left_out = _condition(kernel, vector, rows[anchors], y[anchors], own)
            held_out[anchors[own]] = left_out[own]
            others = shuffled[MOST_ANCHORS:][~training[fold, shuffled[MOST_ANCHORS:]]]
            held_out[others] = posterior.predict(rows[others])
            return vector, posterior, blind

        vectors, posteriors, blind = zip(*thread_map(fit_fold, range(len(training))), strict=True)
        model = ProcessModel(view, posteriors)
        return Fit(model, held_out, replace(model, posteriors=blind).by_fold, np.array(vectors))


@stored("posterior")
@dataclass(frozen=True)
class Posterior:
    """The posterior mean under one vector of settings: bumps at the `anchors`, and a plane."""

    kernel: Kernel
    vector: Array
    anchors: Array
    heights: Array
    plane: Array
    intercept: float

    def predict(self, rows: Array) -> Array:
        z, phi = self.kernel.settings(self.vector).embed(rows)
        answers = phi @ self.plane + self.intercept
        for start in range(0, len(z), CACHED_ROWS):
            block = slice(start, start + CACHED_ROWS)
            answers[block] += self.kernel.matern(z[block], self.anchors) @ self.heights
        return answers


@stored("process_model")
@dataclass(frozen=True)
class ProcessModel(Model):
    view: View
    posteriors: tuple[Posterior, ...]

    def predict(self, X: Array) -> Array:
        return self.by_fold(X).mean(axis=0)

    def by_fold(self, X: Array) -> Array:
        def answer(block: Array) -> Array:
            rows = self.view.apply(block)
            return np.column_stack([posterior.predict(rows) for posterior in self.posteriors])

        return map_rows(answer, X, block=1024).T


def _tune(kernel: Kernel, rows: Array, y: Array, random: np.random.Generator) -> Array:
    """The most probable settings."""

    def loss(vector: Array) -> tuple[float, Array]:
        value, gradient = kernel.loss(vector, rows, y)
        return LOSS_SCALE * value, LOSS_SCALE * gradient

    start, limit = np.zeros(kernel.size), np.full(kernel.size, 3.0)
    if kernel.n_mixtures:  # zero is a saddle for them, so the first starts along the labels' trend
        mixtures = random.normal(0, 0.3, (kernel.n_mixtures, kernel.n_features))
        trend = rows.T @ np.linalg.solve(rows @ rows.T + 0.1 * len(y) * np.eye(len(y)), y)
        mixtures[0] = trend * 0.3 * np.sqrt(kernel.n_features) / MIXTURE_SPREAD / (np.linalg.norm(trend) or 1.0)
        start[-mixtures.size :], limit[-mixtures.size :] = mixtures.ravel(), 8.0
    n_steps = MAX_STEPS_WITH_MIXTURES if kernel.n_mixtures else MAX_STEPS
    options = {"maxiter": n_steps, "maxfun": n_steps + 10, "ftol": 2e-5}
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(-limit, limit), options=options).x


def _condition(kernel: Kernel, vector: Array, rows: Array, y: Array, own: Array) -> tuple[Posterior, Posterior, Array]:
    """The posterior on all rows, the one on all but the fold's `own`, and each row's leave-one-out answer."""
    settings = kernel.settings(vector)
    z, phi = settings.embed(rows)
    inverse, _ = invert(kernel.covariance(settings, z, phi))

    def posterior(alpha: Array) -> Posterior:
        return Posterior(kernel, vector, z, settings.amplitude**2 * alpha, alpha @ phi, float(alpha.sum()))

    alpha = inverse @ y
    blind = alpha - inverse[:, own] @ np.linalg.solve(inverse[np.ix_(own, own)], alpha[own])
    return posterior(alpha), posterior(blind), y - alpha / inverse.diagonal()
