"""COREG: two nearest-neighbour regressors label rows for each other (Zhou and Li 2005)."""

import numpy as np
from pydantic import PositiveInt

from ssl_core.base import RegressionMethod
from ssl_core.loop import NO_UNLABELED_ROWS, NONE_ACCEPTED, Model, State, derive_seed, reason_to_stop
from ssl_core.parameters import Seed
from ssl_core.preprocessing.decomposition import ProjectedGeometry, Projection
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Pipeline
from ssl_core.preprocessing.tails import fit_compressed_scaling
from ssl_core.registry import method
from ssl_core.regression.members import MeanModel
from ssl_core.regression.minkowski import Learner, NeighborMean
from ssl_core.utils.arrays import Array, Matrix

SMALLEST_GAIN = 1e-9
"""As a share of the target's variance. Anything less is rounding, which would change with the target's units."""


@method("regression.coreg")
class CoRegRegressor(RegressionMethod[ProjectedGeometry]):
    """Two regressors that differ in their distance each hand the other the row that helps its own neighbours most.

    In a round, each labels a random pool of unlabelled rows, and picks the one whose label most reduces the squared
    error on the labelled rows nearest to it. The answer is the mean of the two.

    Parameters
    ----------
    n_neighbors : int, default=3
        How many labelled rows a prediction averages.
    orders : pair of int, default=(2, 5)
        The order p of each regressor's Minkowski distance.
    pool_size : int, default=100
        How many unlabelled rows a round considers.
    rounds : int, default=10
        The rounds in one iteration.
    max_iter : int, default=10
        The most iterations. The loop also ends after one in which no row helped.
    random_state : int or None, default=0
        The seed of the pools.

    References
    ----------
    .. [1] Z.-H. Zhou and M. Li, "Semi-supervised regression with co-training", IJCAI 2005.

    Examples
    --------
    >>> import numpy as np
    >>> from ssl_core import CoRegRegressor
    >>> X = np.arange(30.0)[:, None]
    >>> y = np.where(np.arange(30) % 2, np.nan, X[:, 0] // 15)
    >>> CoRegRegressor().fit(X, y).predict([[3], [25]])
    array([0., 1.])
    """

    n_neighbors: PositiveInt = 3
    orders: tuple[PositiveInt, PositiveInt] = (2, 5)
    pool_size: PositiveInt = 100
    rounds: PositiveInt = 10
    max_iter: PositiveInt = 10
    random_state: Seed = 0

    def prepare(self, X: Matrix, features: Features) -> ProjectedGeometry:
        return ProjectedGeometry.of(X, features, Projection(fit_compressed_scaling(X, features)))

    def start(self, geometry: ProjectedGeometry, y: Array) -> State:
        given = np.flatnonzero(~np.isnan(y))
        return State.initial(y, arrays={"rows_0": given, "rows_1": given})

    def step(self, geometry: ProjectedGeometry, state: State) -> tuple[State, Model]:
        if state.labeled.all():
            state = state.advance(stop_reason=NO_UNLABELED_ROWS)
        elif state.given.sum() <= self.n_neighbors:  # no labelled row can be predicted from the others
            state = state.advance(stop_reason=NONE_ACCEPTED)
        else:
            state = self._exchange(geometry, state)
        return state, self.finish(geometry, state)

    def finish(self, geometry: ProjectedGeometry, state: State) -> Model:
        names = [f"{place} regressor, p = {p}" for place, p in zip(("first", "second"), self.orders, strict=True)]
        models = [Pipeline((geometry.projection,), self._model(geometry, state, side)) for side in (0, 1)]
        return MeanModel(dict(zip(names, models, strict=True)))

    def _exchange(self, geometry: ProjectedGeometry, state: State) -> State:
        rng = np.random.default_rng(derive_seed(self.random_state, state.iteration))
        learners = [self._learner(geometry, state, side) for side in (0, 1)]
        waiting, least = np.flatnonzero(~state.labeled), SMALLEST_GAIN * state.labels[state.given].var()
        handed: list[tuple[int, int, float, float]] = []
        for _ in range(self.rounds):
            pool, earlier = rng.choice(waiting, min(self.pool_size, len(waiting)), replace=False), len(handed)
            for side, learner in enumerate(learners):
                labels, gains = learner.gains(geometry.points[pool])
                if gains.max(initial=0) > least > 0:
                    best = np.argmax(gains >= gains.max() - least)
                    handed.append((1 - side, pool[best], labels[best], gains[best]))
                    pool, waiting = np.delete(pool, best), waiting[waiting != pool[best]]
            for side, row, label, _ in handed[earlier:]:
                learners[side] = learners[side].add(geometry.points[row], label)
        if not handed:
            return state.advance(stop_reason=NONE_ACCEPTED)

        sides, rows, labels, gains = map(np.array, zip(*handed, strict=True))
        arrays = {}
        for side, learner in enumerate(learners):
            arrays[f"rows_{side}"] = np.append(state.arrays[f"rows_{side}"], rows[sides == side])
            arrays[f"neighbors_{side}"], arrays[f"distances_{side}"] = learner.neighbors, learner.distances
        stop = reason_to_stop(state, self.max_iter, exhausted=not len(waiting))
        metrics = {"mean_gain": float(gains.mean())}
        return state.accept(rows, labels, gains, arrays=arrays, metrics=metrics, stop_reason=stop)

    def _model(self, geometry: ProjectedGeometry, state: State, side: int) -> NeighborMean:
        rows = state.arrays[f"rows_{side}"]
        columns, weights = np.ascontiguousarray(geometry.points[rows].T), geometry.weights(state)[rows]
        return NeighborMean(columns, state.labels[rows], min(self.n_neighbors, len(rows)), self.orders[side], weights)

    def _learner(self, geometry: ProjectedGeometry, state: State, side: int) -> Learner:
        model = self._model(geometry, state, side)
        if not state.iteration:
            return Learner.of(model)
        return Learner(model, state.arrays[f"neighbors_{side}"], state.arrays[f"distances_{side}"])
