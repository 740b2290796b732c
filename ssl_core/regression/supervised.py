"""The loop as a labels-only regressor runs it: one step, and a fit on the given rows."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property

from ssl_core.base import RegressionMethod
from ssl_core.loop import NOTHING_TO_ITERATE, Geometry, Model, State
from ssl_core.utils.arrays import Array


class Deferred(Model):
    """A step's predictor, which is fitted only if somebody asks it."""

    def __init__(self, fit: Callable[[], Model]) -> None:
        self._fit = fit

    @cached_property
    def _model(self) -> Model:
        return self._fit()

    def predict(self, X: Array) -> Array:
        return self._model.predict(X)


class SupervisedRegressor(RegressionMethod[Geometry]):
    """A regressor that learns nothing from unlabelled rows, and only fills them in."""

    uses_unlabeled = False

    @abstractmethod
    def learn(self, X: Array, y: Array) -> Model:
        """The model of rows that all have a label. A committee calls this, and skips the checks of `fit`."""

    def step(self, geometry: Geometry, state: State) -> tuple[State, Model]:
        return state.advance(stop_reason=NOTHING_TO_ITERATE), Deferred(lambda: self.finish(geometry, state))

    def finish(self, geometry: Geometry, state: State) -> Model:
        return self.learn(geometry.X[state.given], state.labels[state.given])
