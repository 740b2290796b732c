"""Small neural networks, alone or several as one stack of arrays, with backpropagation and Adam."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ssl_core.loop import Model
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows

MOMENTUM = 0.9
SOFT_LIMIT = 5.0
"""A regression's scaled features level off towards this, so that a far row cannot run away along a straight line."""
DECAY = 1.0
SPARSITY = 25.0
"""The penalty on short weights of a feature. It fades as they grow, so a feature is either ignored or left free."""
WIDTH, ROWS_FOR_DOUBLE_WIDTH = 32, 2000
RATE, BATCH, LEAST_NOISE = 0.03, 320, 1e-4
FEWEST_STEPS, MOST_STEPS, EPOCHS = 400, 6000, 80


@stored("network")
@dataclass(frozen=True)
class Network(Model):
    """Rectified linear layers and a softmax. With no hidden layer it is logistic regression.

    Rows run along the last axis of all that passes through it: NumPy sums across rows far faster than along short ones.

    Attributes
    ----------
    sizes : the number of features, of units in each hidden layer, and of outputs.
    parameters : (n_parameters,), or (n_networks, n_parameters) for a stack of networks.
    """

    sizes: tuple[int, ...]
    parameters: Array
    uses_pseudo_labels = False

    @classmethod
    def zeros(cls, sizes: tuple[int, ...], *stack: int) -> Self:
        return cls(sizes, np.zeros((*stack, sum((n + 1) * m for n, m in pairwise(sizes))), np.float32))

    @cached_property
    def layers(self) -> list[Array]:
        """Views of `parameters`, each (..., n_inputs + 1, n_outputs). The last row of each is its bias."""
        layers, start, stack = [], 0, self.parameters.shape[:-1]
        for n, m in pairwise(self.sizes):
            layers.append(self.parameters[..., start : start + (n + 1) * m].reshape(*stack, n + 1, m))
            start += (n + 1) * m
        return layers

    @staticmethod
    def inputs(X: Array) -> Array:
        """(n_features + 1, n_rows), ending in a row of ones."""
        inputs = np.ones((X.shape[1] + 1, len(X)), X.dtype)
        inputs[:-1] = X.T
        return inputs

    def forward(self, inputs: Array) -> tuple[list[Array], Array]:
        """What each layer takes in, and the (..., n_outputs, n_rows) outputs."""
        *hidden, last = self.layers
        units = [inputs]
        for layer in hidden:
            active = np.empty((*layer.shape[:-2], layer.shape[-1] + 1, inputs.shape[1]), inputs.dtype)
            np.matmul(layer.mT, units[-1], out=active[..., :-1, :])
            active[..., -1, :] = 1
            units.append(np.maximum(active, 0, out=active))
        return units, last.mT @ units[-1]

    def backward(self, units: list[Array], pull: Array, by_hidden: dict[int, Array] | None = None) -> Self:
        """The gradient of a loss whose gradient in the outputs is `pull`, and in some hidden layers `by_hidden`."""
        gradient = type(self)(self.sizes, np.empty_like(self.parameters))
        for depth, (layer, change) in reversed(list(enumerate(zip(self.layers, gradient.layers, strict=True)))):
            np.matmul(units[depth], pull.mT, out=change)
            if depth:
                weights = layer[..., :-1, :]
                pull = weights * pull if weights.shape[-1] == 1 else weights @ pull
                if by_hidden and depth in by_hidden:
                    pull += by_hidden[depth]
                pull *= units[depth][..., :-1, :] > 0
        return gradient

    def outputs(self, X: Array) -> Array:
        """(n_rows, n_outputs, ...), in double precision, since single would round by the batch."""
        exact = replace(self, parameters=self.parameters.astype(np.float64))
        return map_rows(lambda rows: exact.forward(self.inputs(rows))[1].T, X, block=512)

    def predict(self, X: Array) -> Array:
        return np.exp(log_softmax(self.outputs(X).T)).T


def log_softmax(outputs: Array) -> Array:
    """From (n_classes, n_rows) outputs, the logarithms of their probabilities."""
    outputs = outputs - outputs.max(axis=0)
    return outputs - np.log(np.exp(outputs).sum(axis=0))


class Adam:
    """Adam (Kingma and Ba 2015), which changes `parameters` in place."""

    def __init__(self, parameters: Array, square_momentum: float = 0.99) -> None:
        self.parameters, self.square_momentum, self.n_steps = parameters, square_momentum, 0
        self.mean, self.square = np.zeros((2, *parameters.shape), parameters.dtype)

    def step(self, gradient: Array, rate: float) -> None:
        self.n_steps += 1
        self.mean += (1 - MOMENTUM) * (gradient - self.mean)
        self.square += (1 - self.square_momentum) * (gradient * gradient - self.square)
        length = rate * (1 - self.square_momentum**self.n_steps) ** 0.5 / (1 - MOMENTUM**self.n_steps)
        self.parameters -= length * self.mean / (np.sqrt(self.square) + 1e-6)


@stored("regression_networks")
@dataclass(frozen=True)
class RegressionNetworks(Network):
    """A stack of networks with one linear output each, on scaled features. It predicts their mean."""

    @staticmethod
    def inputs(X: Array) -> Array:
        return Network.inputs(X / np.hypot(1, X / SOFT_LIMIT))

    def predict_each(self, X: Array) -> Array:
        """(n_networks, n_rows)"""
        return self.outputs(X)[:, 0].T

    def predict(self, X: Array) -> Array:
        return self.predict_each(X).mean(axis=0)


def fit_regression_networks(
    X: Array, y: Array, training: Array, held_out: Array, seed: int, sample_weight: Array | None = None
) -> tuple[RegressionNetworks, RegressionNetworks]:
    """One network for each fold, by Adam on the posterior of its weights under a squared loss.

    `X` and `y` are scaled. `training` and `held_out` are (n_folds, n_rows) masks, and the noise's variance is read off
    the held-out rows. Returns the networks of the folds, and the same after they went on to learn from every row.
    """
    rng, (n_rows, n_features) = np.random.default_rng(seed), X.shape
    width = WIDTH if n_rows < ROWS_FOR_DOUBLE_WIDTH else 2 * WIDTH
    networks = RegressionNetworks.zeros((n_features, width, width, 1), len(training))
    layers, adam = networks.layers, Adam(networks.parameters, square_momentum=0.97)
    for layer, spread, bias_spread in zip(layers, (0.5, 1.0, 0.3), (0.5, 0.3, 0.0), strict=True):
        layer[:] = rng.normal(0, spread / np.sqrt(layer.shape[1] - 1), layer.shape)
        layer[:, -1] = rng.normal(0, bias_spread, layer[:, -1].shape)
    weights = np.ones(n_rows) if sample_weight is None else sample_weight / sample_weight.mean()
    counts = weights * max(n_rows / BATCH, 1)  # how many labels a row in a batch stands for
    inputs, y, counts, scored = (
        part.astype(np.float32) for part in (networks.inputs(X), y, counts, held_out * weights)
    )
    noise = 1.0

    def descend(counts: Array, peak_rate: float, n_steps: int, track_noise: bool) -> RegressionNetworks:
        nonlocal noise
        for step in range(n_steps):
            batch = slice(None) if n_rows <= BATCH else rng.integers(n_rows, size=BATCH)
            units, outputs = networks.forward(inputs[:, batch])
            errors = outputs[:, 0] - y[batch]
            if track_noise and (total := float(scored[:, batch].sum())):
                noise += 0.1 * (float(np.vdot(scored[:, batch], errors * errors)) / total + LEAST_NOISE - noise)
            gradient = networks.backward(units, (errors * counts[..., batch] / noise)[:, None])
            _add_prior(layers, gradient.layers)
            adam.step(gradient.parameters, peak_rate * min(1, (step + 1) / 10, 2 * (1 - step / n_steps)))
        return replace(networks, parameters=networks.parameters.copy())

    n_steps = int(np.clip(EPOCHS * n_rows / BATCH, FEWEST_STEPS, MOST_STEPS))
    return descend(counts * training, RATE, n_steps, True), descend(counts, 0.6 * RATE, n_steps // 2, False)


def _add_prior(layers: list[Array], changes: list[Array]) -> None:
    for layer, change in zip(layers, changes, strict=True):
        change[:, :-1] += DECAY * layer[:, :-1]
    first = layers[0][:, :-1]
    lengths = np.sqrt(np.vecdot(first, first) + 1e-4)[..., None]
    changes[0][:, :-1] += SPARSITY / (lengths * (1 + 2 * lengths)) * first
