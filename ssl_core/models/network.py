"""A small neural network, its loss with two optional terms on unlabelled rows, and Adam."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from ssl_core.loop import Model
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows

MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99


@stored("network")
@dataclass(frozen=True)
class Network(Model):
    """Rectified linear layers and a softmax. With no hidden layer it is logistic regression.

    Attributes
    ----------
    sizes : the number of features, of units in each hidden layer, and of classes.
    parameters : each layer's (n_inputs + 1, n_outputs) weights, flattened. The last row of each is its bias.
    """

    sizes: tuple[int, ...]
    parameters: Array

    @classmethod
    def random(cls, sizes: Sequence[int], rng: np.random.Generator) -> Self:
        """The last layer starts at zero, so the first answers favour no class."""
        layers = [rng.normal(0, (n + 1) ** -0.5, (n + 1) * m) for n, m in pairwise(sizes)]
        layers[-1][:] = 0
        return cls(tuple(sizes), np.concatenate(layers).astype(np.float32))

    def layers(self) -> list[Array]:
        """Views of `parameters`."""
        layers, start = [], 0
        for n, m in pairwise(self.sizes):
            layers.append(self.parameters[start : start + (n + 1) * m].reshape(n + 1, m))
            start += (n + 1) * m
        return layers

    def forward(self, X: Array) -> tuple[list[Array], Array]:
        """The input of each layer, and the logarithms of the probabilities, which are (n_classes, n_rows)."""
        *hidden, last = self.layers()
        inputs = [X]
        for layer in hidden:
            units = inputs[-1] @ layer[:-1]
            units += layer[-1]
            inputs.append(np.maximum(units, 0, out=units))
        scores = last[:-1].T @ inputs[-1].T + last[-1:].T  # NumPy sums across rows far faster than along short ones
        scores -= scores.max(axis=0)
        return inputs, scores - np.log(np.exp(scores).sum(axis=0))

    def predict(self, X: Matrix) -> Array:
        return map_rows(lambda rows: np.exp(self.forward(rows)[1].T), X)


@dataclass(frozen=True)
class Batch:
    """`rows` starts with those that have `labels`. Then come one end of each of `n_edges` edges, and the other end."""

    rows: Array
    labels: Array
    n_edges: int = 0


@dataclass(frozen=True)
class Loss:
    """The mean cross-entropy of the labelled rows, plus these terms, each with its weight.

    Attributes
    ----------
    decay : ½‖parameters‖².
    entropy : the mean of −Σ p·ln p over the other rows.
    balance : −Σ share·ln(mean p) over those rows, which is least when their classes have these `shares`.
    smoothness : the mean of ‖y_i − y_j‖² over the edges, where y is the hidden `layer` (from 1), or else p.
    """

    shares: Array
    decay: float = 0.0
    entropy: float = 0.0
    balance: float = 0.0
    smoothness: float = 0.0
    layer: int | None = None

    def __call__(self, network: Network, batch: Batch) -> tuple[float, Array]:
        """The loss, and its gradient in the network's parameters."""
        inputs, log_p = network.forward(batch.rows)
        p, n_labeled = np.exp(log_p), len(batch.labels)
        value, by_p = self._unlabeled_terms(p, log_p, batch)
        by_output = p * (by_p - (by_p * p).sum(axis=0))
        truth = batch.labels, np.arange(n_labeled)
        by_output[:, :n_labeled] = p[:, :n_labeled] / n_labeled
        by_output[truth] -= 1 / n_labeled
        value += self.decay * (network.parameters @ network.parameters) / 2 - log_p[truth].sum() / n_labeled

        gradient = Network(network.sizes, self.decay * network.parameters)
        pull = by_output.T
        for depth, (layer, change) in reversed(list(enumerate(zip(network.layers(), gradient.layers(), strict=True)))):
            change[:-1] += inputs[depth].T @ pull
            change[-1] += np.ones(len(pull), pull.dtype) @ pull
            if depth:
                pull = pull @ layer[:-1].T
                if depth == self.layer:
                    value += self._pull_together(inputs[depth], pull, batch)
                pull *= inputs[depth] > 0
        return float(value), gradient.parameters

    def _unlabeled_terms(self, p: Array, log_p: Array, batch: Batch) -> tuple[float, Array]:
        """The terms that depend on the other rows' probabilities, and their gradient in `p`."""
        by_p, others = np.zeros_like(p), np.s_[:, len(batch.labels) :]
        n_others = p[others].shape[1]
        if not n_others:
            return 0.0, by_p
        mean_p = p[others].sum(axis=1) / n_others + 1e-9
        value = -self.entropy * (p[others] * log_p[others]).sum() / n_others
        value -= self.balance * self.shares @ np.log(mean_p)
        by_p[others] = -(self.entropy * (log_p[others] + 1) + self.balance * (self.shares / mean_p)[:, None]) / n_others
        if self.layer is None:
            value += self._pull_together(p.T, by_p.T, batch)
        return value, by_p

    def _pull_together(self, values: Array, gradient: Array, batch: Batch) -> float:
        """The smoothness term. Its gradient in the (n_rows, n_units) `values` is added to `gradient`."""
        if not batch.n_edges:
            return 0.0
        first, middle, weight = len(batch.labels), len(batch.labels) + batch.n_edges, self.smoothness / batch.n_edges
        gaps = values[first:middle] - values[middle:]
        gradient[first:middle] += 2 * weight * gaps
        gradient[middle:] -= 2 * weight * gaps
        return weight * (gaps * gaps).sum()


def train(network: Network, loss: Loss, batches: Iterator[Batch], n_steps: int, rate: float) -> tuple[Network, float]:
    """Adam (Kingma and Ba 2015). Returns the mean network and loss of the later steps, which are steadier."""
    current = Network(network.sizes, network.parameters.copy())
    mean, square, total = np.zeros((3, len(network.parameters)), network.parameters.dtype)
    values = []
    for step in range(1, n_steps + 1):
        value, gradient = loss(current, next(batches))
        mean += (1 - MOMENTUM) * (gradient - mean)
        square += (1 - SQUARE_MOMENTUM) * (gradient * gradient - square)
        length = rate * (1 - SQUARE_MOMENTUM**step) ** 0.5 / (1 - MOMENTUM**step)
        current.parameters[:] -= length * mean / (np.sqrt(square) + 1e-6)
        if 2 * step > n_steps:
            total += current.parameters
            values.append(value)
    return Network(network.sizes, total / len(values)), float(np.mean(values))
