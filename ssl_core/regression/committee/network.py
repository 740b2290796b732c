"""Small neural networks, one for each fold, trained together as one stack of arrays."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ssl_core.features import Array
from ssl_core.loop import Model
from ssl_core.parallel import map_rows
from ssl_core.regression.committee.lesson import Fit, Lesson
from ssl_core.regression.committee.views import Views

DECAY = 0.5
SPARSITY = 6.0
"""The penalty on the length of each feature's weights, which lets a network ignore a feature altogether."""
RATE = 0.03
BATCH = 320
STEPS, MOST_STEPS, PASSES = 600, 8000, 100
SOFT_LIMIT = 5.0
"""Scaled features level off towards this, so that a far row cannot run away along a straight line."""


@dataclass(frozen=True)
class Networks(Model):
    """Two layers of rectified linear units each. `weights` is (n_folds, n_weights)."""

    views: Views
    width: int
    weights: Array

    def inputs(self, X: Array) -> Array:
        """(n_features + 1, n_rows), ending in a row of ones."""
        scaled = self.views.scaled(X).T
        return np.vstack([scaled / np.hypot(1, scaled / SOFT_LIMIT), np.ones(len(X))])

    def layers(self, weights: Array) -> list[Array]:
        """Views of `weights`, each (n_folds, n_outputs, n_inputs + 1). The last input is the constant 1."""
        sizes, layers, start = (len(self.views.knots), self.width, self.width, 1), [], 0
        for n_inputs, n_outputs in pairwise(sizes):
            stop = start + n_outputs * (n_inputs + 1)
            layers.append(weights[:, start:stop].reshape(-1, n_outputs, n_inputs + 1))
            start = stop
        return layers

    def predict(self, X: Array) -> Array:
        return self.by_fold(X).mean(axis=0)

    def by_fold(self, X: Array) -> Array:
        layers = self.layers(self.weights.astype(np.float64))  # single precision would round by the batch
        return map_rows(lambda rows: _forward(layers, self.inputs(rows))[-1].T, X, block=512).T


@dataclass(frozen=True)
class Network:
    """If its lesson has pseudo-labels, each counts as `pseudo_weight` of a real label."""

    pseudo_weight: float = 0.0

    def fit(self, lesson: Lesson, tuned: Array | None = None) -> Fit:
        width = 32 if len(lesson.y) < 2000 else 64
        if tuned is None:
            tuned = self._train(lesson, width)
        model = Networks(lesson.views, width, tuned)
        return Fit(model, model.by_fold(lesson.X)[lesson.folds, np.arange(len(lesson.y))], model.by_fold, tuned)

    def _train(self, lesson: Lesson, width: int) -> Array:
        """Adam on the posterior of the weights, with the noise's variance read off the held-out rows."""
        random, training, (n_rows, n_features) = np.random.default_rng(lesson.seed), lesson.training, lesson.X.shape
        size = width * (n_features + 1) + (width + 1) ** 2
        weights, gradient, mean, square = np.zeros((4, len(training), size), np.float32)
        networks = Networks(lesson.views, width, weights)
        layers, changes = networks.layers(weights), networks.layers(gradient)
        for layer, spread, bias_spread in zip(layers, (0.5, 1.0, 0.3), (0.5, 0.3, 0.0), strict=True):
            layer[:] = random.normal(0, spread / np.sqrt(layer.shape[2] - 1), layer.shape)
            layer[..., -1] = random.normal(0, bias_spread, layer.shape[:2])

        X, y, counts = lesson.X, np.broadcast_to(lesson.y, training.shape), training.astype(float)
        if lesson.unlabeled is not None and lesson.pseudo_labels is not None:
            X, y = np.vstack([X, lesson.unlabeled]), np.hstack([y, lesson.pseudo_labels])
            counts = np.hstack([counts, np.full(lesson.pseudo_labels.shape, self.pseudo_weight)])
        inputs, y, counts = (part.astype(np.float32) for part in (networks.inputs(X), y, counts))
        n_real, n_pseudo = min(n_rows, BATCH), min(len(X) - n_rows, BATCH)
        counts[:, :n_rows] *= n_rows / n_real
        counts[:, n_rows:] *= (len(X) - n_rows) / max(n_pseudo, 1)

        n_steps, noise = int(np.clip(PASSES * n_rows / BATCH, STEPS, MOST_STEPS)), 1.0
        for step in range(n_steps):
            real = np.arange(n_rows) if n_real == n_rows else random.integers(n_rows, size=n_real)
            batch = np.append(real, random.integers(n_rows, len(X), n_pseudo)) if n_pseudo else real
            *units, errors = _forward(layers, inputs[:, batch])
            errors -= y[:, batch]
            noise += 0.1 * (float(np.mean(errors[lesson.folds[real], np.arange(n_real)] ** 2)) + 1e-4 - noise)
            _backward(layers, units, errors * counts[:, batch] / noise, changes)
            mean += 0.1 * (gradient - mean)
            square += 0.03 * (gradient * gradient - square)
            rate = RATE * min(1, (step + 1) / 10, 2 * (1 - step / n_steps))
            weights -= rate * mean / (np.sqrt(square) + 1e-6)
        return weights.copy()


def _forward(layers: list[Array], inputs: Array) -> list[Array]:
    """What each layer takes in, and then the (n_folds, n_rows) answers."""
    units = [inputs]
    for layer in layers[:-1]:
        hidden = np.empty((len(layer), layer.shape[1] + 1, inputs.shape[1]), inputs.dtype)
        np.matmul(layer, units[-1], out=hidden[:, :-1])
        hidden[:, -1] = 1
        units.append(np.maximum(hidden, 0, out=hidden))
    return [*units, (layers[-1] @ units[-1])[:, 0]]


def _backward(layers: list[Array], units: list[Array], by_answer: Array, changes: list[Array]) -> None:
    """Write into `changes` the gradient of the penalties plus that of a loss with this gradient in the answers."""
    pull = by_answer[:, None]
    for depth in (2, 1, 0):
        weights = layers[depth][..., :-1]
        np.matmul(pull, units[depth].mT, out=changes[depth])
        if depth:
            changes[depth][..., :-1] += DECAY * weights
            pull = weights.mT * pull if depth == 2 else weights.mT @ pull
            pull *= units[depth][:, :-1] > 0
        else:
            lengths = np.sqrt(np.einsum("fij,fij->fj", weights, weights) + 1e-4)
            changes[depth][..., :-1] += (DECAY + SPARSITY / lengths[:, None]) * weights
