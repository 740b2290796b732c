"""The loop of the two network methods: each iteration trains on, with more weight on the unlabelled rows."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import plausible_shares, shrunk_priors
from ssl_core.loop import MAX_ITER_REACHED, NO_UNLABELED_ROWS, Model, State, derive_seed
from ssl_core.models.network import Batch, Loss, Network, train
from ssl_core.preprocessing.decomposition import ProjectedGeometry, ProjectedModel
from ssl_core.utils.arrays import Array

BATCH_ROWS = 128
FEWEST_STEPS, MOST_STEPS = 20, 100
ROWS_PER_STEP = 10
EPOCHS = 4
RATE, FEATURES_AT_FULL_RATE = 0.01, 50
DECAY_PER_FEATURE, MOST_DECAY = 0.002, 0.1
BALANCE = 1.0
LARGEST_OFFSET = 0.3

PointsT = TypeVar("PointsT", bound=ProjectedGeometry)


class NetworkMethod(ClassificationMethod[PointsT]):
    """The first iteration sees L alone. The terms on U then grow in equal steps, to their full weight in the last.

    A subclass writes `weigh`, and its constructor stores the attributes below.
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
        network = Network.random(self._sizes(geometry, state), rng)
        shares = shrunk_priors(np.bincount(y[state.given].astype(np.intp)))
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

        answers, shares, stop_reason = network.predict(geometry.points[unlabeled]), loss.shares, None
        if len(unlabeled) and not state.iteration:  # once only, or the shares would follow a collapse
            shares = plausible_shares(np.log(answers + 1e-30), shares, LARGEST_OFFSET)
        if not len(unlabeled):
            stop_reason = NO_UNLABELED_ROWS
        elif state.iteration + 1 >= self.max_iter:
            stop_reason = MAX_ITER_REACHED
        state = state.soft_label(
            answers.argmax(axis=1),
            answers.max(axis=1),
            arrays={"parameters": network.parameters, "shares": shares},
            metrics={"loss": value},
            stop_reason=stop_reason,
        )
        return state, self.finish(geometry, state)

    def finish(self, geometry: PointsT, state: State) -> Model:
        return ProjectedModel(geometry.projection, self._network(geometry, state))

    def _n_steps(self, state: State) -> int:
        """Without U there is one iteration, which has to train as well as all of them would."""
        for_labels = EPOCHS * int(state.given.sum()) // BATCH_ROWS
        if state.given.all():
            return self.max_iter * max(for_labels, MOST_STEPS // 2)
        return max(for_labels, min(len(state.labels) // ROWS_PER_STEP, MOST_STEPS), FEWEST_STEPS)

    def _batches(self, geometry: PointsT, state: State, unlabeled: Array, rng: np.random.Generator) -> Iterator[Batch]:
        given = np.flatnonzero(state.given)

        def some(rows: Array) -> Array:
            return rows if len(rows) <= BATCH_ROWS else rows[rng.integers(len(rows), size=BATCH_ROWS)]

        while True:
            labeled, others = some(given), some(unlabeled)
            partners = self.partners(geometry, others, rng)
            rows = geometry.points[np.concatenate([labeled, others, partners])].astype(np.float32)
            yield Batch(rows, state.labels[labeled].astype(np.intp), len(partners))

    def _network(self, geometry: PointsT, state: State) -> Network:
        return Network(self._sizes(geometry, state), state.arrays["parameters"])

    def _sizes(self, geometry: PointsT, state: State) -> tuple[int, ...]:
        return geometry.points.shape[1], *self.hidden, state.n_classes
