"""Small neural networks, one for each fold, trained together as one stack of arrays."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ssl_core.loop import Model
from ssl_core.persistence.tags import stored
from ssl_core.regression.committee.lesson import Fit, Lesson
from ssl_core.regression.committee.views import View
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows

DECAY = 1.0
SPARSITY = 25.0
"""The penalty on short weights of a feature. It fades as they grow, so a feature is either ignored or left free."""
WIDTH, ROWS_FOR_DOUBLE_WIDTH = 32, 2000
RATE, MOMENTUM, SQUARE_MOMENTUM = 0.03, 0.9, 0.97
LEAST_NOISE = 1e-4
BATCH, PSEUDO_BATCH = 320, 192
STEPS, MOST_STEPS, PASSES = 400, 6000, 80
PSEUDO_SHARE = 0.15
"""All pseudo-labels together weigh this share of what the real labels do."""
SOFT_LIMIT = 5.0
"""Scaled features level off towards this, so that a far row cannot run away along a straight line."""


@stored("networks")
@dataclass(frozen=True)
class Networks(Model):
    """Two layers of rectified linear units each. `weights` is (n_folds, n_weights)."""

    view: View
    sizes: tuple[int, ...]
    weights: Array

    def inputs(self, X: Array) -> Array:
        """(n_features + 1, n_rows), ending in a row of ones."""
        scaled = self.view.apply(X).T
        return np.vstack([scaled / np.hypot(1, scaled / SOFT_LIMIT), np.ones(len(X))])

    def layers(self, weights: Array) -> list[Array]:
        """Views of `weights`, each (n_folds, n_outputs, n_inputs + 1). The last input is the constant 1."""
        layers, start = [], 0
        for n_inputs, n_outputs in pairwise(self.sizes):
            stop = start + n_outputs * (n_inputs + 1)
            layers.append(weights[:, start:stop].reshape(-1, n_outputs, n_inputs + 1))
            start = stop
        return layers

    def predict(self, X: Array) -> Array:
        return self.by_fold(X).mean(axis=0)

    def by_fold(self, X: Array) -> Array:
        layers = self.layers(self.weights.astype(np.float64))  # single precision would round by the batch
        return map_rows(lambda rows: _forward(layers, self.inputs(rows))[-1].T, X, block=512).T


class Network:
    """Each fold's network learns without its fold, gives its held-out answers, and then goes on with every label.

    If the lesson has pseudo-labels, it learns from those as well.
    """

    def fit(self, lesson: Lesson, tuned: Array | None = None) -> Fit:
        n_rows, n_features = lesson.X.shape
        width = WIDTH if n_rows < ROWS_FOR_DOUBLE_WIDTH else 2 * WIDTH
        shape = Networks(lesson.views["scaled"], (n_features, width, width, 1), np.empty(0))
        tuned = _train(shape, lesson) if tuned is None else tuned
        blind, final = (replace(shape, weights=weights) for weights in tuned)
        return Fit(final, blind.by_fold(lesson.X)[lesson.folds, np.arange(n_rows)], blind.by_fold, tuned)


def _train(shape: Networks, lesson: Lesson) -> Array:
    """Adam on the posterior of the weights, with the noise's variance read off the held-out rows.

    Returns the weights from before and after the networks were shown their own folds.
    """
    random, n_rows = np.random.default_rng(lesson.seed), len(lesson.y)
    size = sum((n_inputs + 1) * n_outputs for n_inputs, n_outputs in pairwise(shape.sizes))
    weights, gradient, mean, square = np.zeros((4, len(lesson.training), size), np.float32)
    layers, changes = shape.layers(weights), shape.layers(gradient)
    for layer, spread, bias_spread in zip(layers, (0.5, 1.0, 0.3), (0.5, 0.3, 0.0), strict=True):
        layer[:] = random.normal(0, spread / np.sqrt(layer.shape[2] - 1), layer.shape)
        layer[..., -1] = random.normal(0, bias_spread, layer.shape[:2])

    n_real, n_pseudo = min(n_rows, BATCH), 0
    X, y = lesson.X, np.broadcast_to(lesson.y, lesson.training.shape)
    counts = lesson.training * (n_rows / n_real)  # how many real labels a row in a batch stands for
    if lesson.unlabeled is not None and lesson.pseudo_labels is not None:
        n_pseudo = min(len(lesson.unlabeled), PSEUDO_BATCH)
        X, y = np.vstack([X, lesson.unlabeled]), np.hstack([y, lesson.pseudo_labels])
        counts = np.hstack([counts, np.full(lesson.pseudo_labels.shape, PSEUDO_SHARE * n_rows / n_pseudo)])
    inputs, y, counts = (part.astype(np.float32) for part in (shape.inputs(X), y, counts))
    noise = 1.0

    def descend(peak_rate: float, n_steps: int, blind: bool) -> Array:
        nonlocal noise
        for rate in _rates(peak_rate, n_steps):
            real = np.arange(n_rows) if n_real == n_rows else random.integers(n_rows, size=n_real)
            batch = np.append(real, random.integers(n_rows, len(X), n_pseudo)) if n_pseudo else real
            *units, errors = _forward(layers, inputs[:, batch])
            errors -= y[:, batch]
            if blind:
                held_out = errors[lesson.folds[real], np.arange(n_real)]
                noise += 0.1 * (float(held_out @ held_out) / n_real + LEAST_NOISE - noise)
            _backward(layers, units, errors * counts[:, batch] / noise, changes)
            mean[:] += (1 - MOMENTUM) * (gradient - mean)
            square[:] += (1 - SQUARE_MOMENTUM) * (gradient * gradient - square)
            weights[:] -= rate * mean / (np.sqrt(square) + 1e-6)
        return weights.copy()

    n_steps = int(np.clip(PASSES * n_rows / BATCH, STEPS, MOST_STEPS))
    blind_weights = descend(RATE, n_steps, blind=True)
    counts[:, :n_rows] = n_rows / n_real
    return np.array([blind_weights, descend(0.6 * RATE, n_steps // 2, blind=False)])


def _rates(peak: float, n_steps: int) -> list[float]:
    """A short rise, and a fall to zero over the second half."""
    return [peak * min(1, (step + 1) / 10, 2 * (1 - step / n_steps)) for step in range(n_steps)]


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
            changes[depth][..., :-1] += (DECAY + SPARSITY / (lengths * (1 + 2 * lengths))[:, None]) * weights
