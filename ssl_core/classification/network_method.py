"""The loss and the loop of the two network methods: each iteration trains on, with more weight on U."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import class_totals, plausible_shares, shrunk_priors
from ssl_core.loop import Model, State, derive_seed, reason_to_stop
from ssl_core.models.network import Adam, Network, log_softmax
from ssl_core.preprocessing.decomposition import ProjectedGeometry
from ssl_core.preprocessing.pipeline import Pipeline
from ssl_core.utils.arrays import Array

BATCH_ROWS = 128
FEWEST_STEPS, MOST_STEPS = 20, 100
ROWS_PER_STEP = 10
EPOCHS = 4
RATE, FEATURES_AT_FULL_RATE = 0.01, 50
DECAY_PER_FEATURE, MOST_DECAY = 0.002, 0.1
BALANCE = 1.0
LARGEST_OFFSET = 0.3


@dataclass(frozen=True)
class Batch:
    """`rows` starts with those that have `labels`. Then come one end of each of `n_edges` edges, and the other end."""

    rows: Array
    labels: Array
    n_edges: int = 0
    weights: Array | float = 1.0
    """Of the labels."""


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
        units, outputs = network.forward(network.inputs(batch.rows))
        log_p, n_labeled = log_softmax(outputs), len(batch.labels)
        p = np.exp(log_p)
        value, by_p = self._unlabeled_terms(p, log_p, batch)
        by_output = p * (by_p - (by_p * p).sum(axis=0))
        truth = batch.labels, np.arange(n_labeled)
        by_output[:, :n_labeled] = p[:, :n_labeled]
        by_output[truth] -= 1
        by_output[:, :n_labeled] *= batch.weights / n_labeled
        value += (
            self.decay * (network.parameters @ network.parameters) / 2
            - (batch.weights * log_p[truth]).sum() / n_labeled
        )
        by_hidden = {}
        if self.layer:
            by_hidden[self.layer] = np.zeros_like(hidden := units[self.layer][:-1])
            value += self._pull_together(hidden, by_hidden[self.layer], batch)
        return float(value), network.backward(units, by_output, by_hidden).parameters + self.decay * network.parameters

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
            value += self._pull_together(p, by_p, batch)
        return value, by_p

    def _pull_together(self, values: Array, gradient: Array, batch: Batch) -> float:
        """The smoothness term. Its gradient in the (n_units, n_rows) `values` is added to `gradient`."""
        if not batch.n_edges:
            return 0.0
        first, middle, weight = len(batch.labels), len(batch.labels) + batch.n_edges, self.smoothness / batch.n_edges
        gaps = values[:, first:middle] - values[:, middle:]
        gradient[:, first:middle] += 2 * weight * gaps
        gradient[:, middle:] -= 2 * weight * gaps
        return weight * (gaps * gaps).sum()


def train(network: Network, loss: Loss, batches: Iterator[Batch], n_steps: int, rate: float) -> tuple[Network, float]:
    """Returns the mean network and loss of the later steps, which are steadier."""
    current = Network(network.sizes, network.parameters.copy())
    adam, total, values = Adam(current.parameters), np.zeros_like(current.parameters), []
    for step in range(1, n_steps + 1):
        value, gradient = loss(current, next(batches))
        adam.step(gradient, rate)
        if 2 * step > n_steps:
            total += current.parameters
            values.append(value)
    return Network(network.sizes, total / len(values)), float(np.mean(values))


class NetworkMethod[PointsT: ProjectedGeometry](ClassificationMethod[PointsT]):
    """The first iteration sees L alone. The terms on U then grow in equal steps, to their full weight in the last.

    A subclass writes `weigh`, and has the parameters below.
    """

    hidden: Sequence[int]
    max_iter: int
    random_state: int | None

    @abstractmethod
    def weigh(self, geometry: PointsT, loss: Loss, ramp: float) -> Loss:
        """`loss` with this method's term, at the share `ramp` of its full weight."""

    def partners(self, geometry: PointsT, rows: Array, rng: np.random.Generator) -> Array:
        """For a loss on edges, the other end of an edge from each of the `rows`."""
        return rows[:0]

    def start(self, geometry: PointsT, y: Array) -> State:
        state, rng = State.initial(y), np.random.default_rng(derive_seed(self.random_state))
        network = Network.zeros(self._sizes(geometry, state))
        for layer in network.layers[:-1]:  # the last stays at zero, so the first answers favour no class
            layer[:] = rng.normal(0, len(layer) ** -0.5, layer.shape)
        shares = shrunk_priors(class_totals(geometry, state))
        return replace(state, arrays={"parameters": network.parameters, "shares": shares})

    def step(self, geometry: PointsT, state: State) -> tuple[State, Model]:
        rng = np.random.default_rng(derive_seed(self.random_state, state.iteration))
        network, unlabeled = self._network(geometry, state), np.flatnonzero(~state.given)
        decay = min(DECAY_PER_FEATURE * network.sizes[0], MOST_DECAY) / float(state.given.sum())
        loss = Loss(state.arrays["shares"], decay)
        ramp = state.iteration / max(self.max_iter - 1, 1) if len(unlabeled) else 0
        if ramp:
            loss = self.weigh(geometry, replace(loss, balance=ramp * BALANCE), ramp)
        batches = self._batches(geometry, state, unlabeled if ramp else unlabeled[:0], rng)
        rate = RATE * min(1, (FEATURES_AT_FULL_RATE / network.sizes[0]) ** 0.5)  # each weight moves by about this
        network, value = train(network, loss, batches, self._n_steps(state), rate)

        answers, shares = network.predict(geometry.points[unlabeled]), loss.shares
        if len(unlabeled) and not state.iteration:  # once only, or the shares would follow a collapse
            shares = plausible_shares(np.log(answers + 1e-30), shares, LARGEST_OFFSET)
        stop = reason_to_stop(state, self.max_iter, exhausted=not len(unlabeled))
        arrays = {"parameters": network.parameters, "shares": shares}
        state = state.soft_classify(answers, arrays=arrays, metrics={"loss": value}, stop_reason=stop)
        return state, self.finish(geometry, state)

    def finish(self, geometry: PointsT, state: State) -> Model:
        return Pipeline((geometry.projection,), self._network(geometry, state))

    def _n_steps(self, state: State) -> int:
        """Without U there is one iteration, which takes as many steps as all of them can."""
        for_labels = EPOCHS * int(state.given.sum()) // BATCH_ROWS
        if state.given.all():
            return self.max_iter * max(for_labels, MOST_STEPS)
        return max(for_labels, min(len(state.labels) // ROWS_PER_STEP, MOST_STEPS), FEWEST_STEPS)

    def _batches(self, geometry: PointsT, state: State, unlabeled: Array, rng: np.random.Generator) -> Iterator[Batch]:
        given, weights = np.flatnonzero(state.given), geometry.weights(state).astype(np.float32)

        def some(rows: Array) -> Array:
            return rows if len(rows) <= BATCH_ROWS else rows[rng.integers(len(rows), size=BATCH_ROWS)]

        while True:
            labeled, others = some(given), some(unlabeled)
            partners = self.partners(geometry, others, rng)
            rows = geometry.points.take(np.concatenate([labeled, others, partners]), axis=0).astype(np.float32)
            yield Batch(rows, state.labels[labeled].astype(np.intp), len(partners), weights[labeled])

    def _network(self, geometry: PointsT, state: State) -> Network:
        return Network(self._sizes(geometry, state), state.arrays["parameters"])

    def _sizes(self, geometry: PointsT, state: State) -> tuple[int, ...]:
        return geometry.points.shape[1], *self.hidden, state.n_classes
