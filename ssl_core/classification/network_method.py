"""The loop of the two network methods: each iteration trains on, with more weight on the unlabelled rows."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import class_priors
from ssl_core.classification.network import Batch, Loss, Network, train
from ssl_core.features import Array
from ssl_core.loop import MAX_ITER_REACHED, NO_UNLABELED_ROWS, Model, State, derive_seed
from ssl_core.projection import ProjectedGeometry, ProjectedModel

BATCH_ROWS = 128
FEWEST_STEPS, MOST_STEPS = 20, 100
ROWS_PER_STEP = 10
RATE = 0.01
BALANCE = 1.0
DECAY = 0.1
NOISE = 0.0

PointsT = TypeVar("PointsT", bound=ProjectedGeometry)


class NetworkMethod(ClassificationMethod[PointsT]):
    """The first iteration sees L alone. The terms on U then grow in equal steps, to their full weight in the last.

    A subclass writes `weigh` and `draw_unlabeled`, and its constructor stores the attributes below.
    """

    hidden: Sequence[int]
    max_iter: int
    random_state: int | None

    @abstractmethod
    def weigh(self, loss: Loss, ramp: float) -> Loss:
        """`loss` with this method's term, at the share `ramp` of its full weight."""

    @abstractmethod
    def draw_unlabeled(
        self, geometry: PointsT, unlabeled: Array, shape: tuple[int, int], rng: np.random.Generator
    ) -> Array:
        """Random row numbers, of `shape` (n_steps, n_rows) or, for both ends of as many edges, twice as wide."""

    def step(self, geometry: PointsT, state: State) -> tuple[State, Model]:
        rng = np.random.default_rng(derive_seed(self.random_state, state.iteration))
        given, unlabeled = np.flatnonzero(state.given), np.flatnonzero(~state.given)
        ramp = state.iteration / (self.max_iter - 1) if self.max_iter > 1 else 1.0
        loss = self.weigh(
            Loss(class_priors(state.labels[given], state.n_classes), DECAY / len(given), balance=BALANCE * ramp), ramp
        )
        n_steps = int(np.clip(len(state.labels) // ROWS_PER_STEP, FEWEST_STEPS, MOST_STEPS))
        if len(given) > BATCH_ROWS:
            labeled = rng.choice(given, (n_steps, BATCH_ROWS))
        else:
            labeled = np.tile(given, (n_steps, 1))
        others = np.empty((n_steps, 0), np.intp)
        if ramp and len(unlabeled):
            others = self.draw_unlabeled(geometry, unlabeled, (n_steps, BATCH_ROWS), rng)
        it = zip(labeled, others)
        sd = np.float32(NOISE * geometry.points[:2000].std())

        def draw():
            a, b = next(it)
            rows = geometry.points[np.concatenate([a, b])].astype(np.float32)
            if NOISE:
                rows += sd * rng.standard_normal(rows.shape, np.float32)
            return Batch(rows, state.labels[a].astype(np.intp), BATCH_ROWS if len(b) > BATCH_ROWS else 0)

        network = (
            self._network(geometry, state) if state.iteration else Network.random(self._sizes(geometry, state), rng)
        )
        network, value = train(network, loss, draw, n_steps, RATE)
        answers = network.predict(geometry.points[unlabeled])
        stop_reason = None
        if state.iteration + 1 >= self.max_iter:
            stop_reason = MAX_ITER_REACHED if len(unlabeled) else NO_UNLABELED_ROWS
        state = state.soft_label(
            answers.argmax(axis=1),
            answers.max(axis=1),
            arrays={"parameters": network.parameters},
            metrics={"loss": value},
            stop_reason=stop_reason,
        )
        return state, self.finish(geometry, state)

    def finish(self, geometry: PointsT, state: State) -> Model:
        return ProjectedModel(geometry.projection, self._network(geometry, state))

    def _network(self, geometry: PointsT, state: State) -> Network:
        return Network(self._sizes(geometry, state), state.arrays["parameters"])

    def _sizes(self, geometry: PointsT, state: State) -> tuple[int, ...]:
        return geometry.points.shape[1], *self.hidden, state.n_classes
