"""The loop as a labels-only regressor runs it: one step, and a fit on the given rows."""

from abc import abstractmethod

from ssl_core.base import RegressionMethod
from ssl_core.loop import NOTHING_TO_ITERATE, Deferred, Geometry, Model, State
from ssl_core.utils.arrays import Array


class SupervisedRegressor(RegressionMethod[Geometry]):
    """A regressor that learns nothing from unlabelled rows, and only fills them in."""

    uses_unlabeled = False

    @abstractmethod
    def learn(self, X: Array, y: Array, weights: Array | None = None) -> Model:
        """The model of rows that all have a label. A committee calls this, and skips the checks of `fit`."""

    def step(self, geometry: Geometry, state: State) -> tuple[State, Model]:
        return state.advance(stop_reason=NOTHING_TO_ITERATE), Deferred(lambda: self.finish(geometry, state))

    def finish(self, geometry: Geometry, state: State) -> Model:
        return self.learn(geometry.X[state.given], state.labels[state.given], geometry.weights(state)[state.given])
