"""Laplacian-regularised regression (Belkin, Matveeva and Niyogi 2004)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from sklearn.linear_model import RidgeCV

from ssl_core.base import RegressionMethod
from ssl_core.loop import NO_UNLABELED_ROWS, NOTHING_TO_ITERATE, Model, State
from ssl_core.models.equations import LinearModel
from ssl_core.models.graph import solvers
from ssl_core.models.graph.model import GraphGeometry, NodeValues
from ssl_core.models.graph.weights import Edges, smoothness
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.decomposition import ProjectedModel
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

RIDGE_PENALTIES = np.geomspace(1e-3, 1e4, 15)
FEWEST_LABELS_FOR_TREND = 3


@stored("trend_and_nodes")
@dataclass(frozen=True)
class TrendAndNodes(Model):
    """A linear trend, plus what the nodes near a row add to it."""

    trend: Model
    nodes: NodeValues

    def predict(self, X: Matrix) -> Array:
        return self.trend.predict(X) + self.nodes.predict(X)[:, 0]


@method("regression.graph")
class GraphRegressor(RegressionMethod[GraphGeometry]):
    """Join each row to its nearest neighbours, and find values that fit the labels and vary little along the edges.

    Parameters
    ----------
    smoothing : the weight of the smoothness S against the squared error on the labelled rows.
    trend : fit a ridge regression first, and spread only what it leaves. A graph alone flattens every slope.
    edges, n_neighbors, radius, gamma : as in `GraphClassifier`.

    Examples
    --------
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> y = [5, None, None, None, None, None, None, 9]
    >>> GraphRegressor(n_neighbors=2).fit(X, y).transduction_.round()
    array([5., 5., 5., 5., 9., 9., 9., 9.])
    """

    smoothing: PositiveFloat = 1.0
    trend: bool = True
    edges: Edges = "knn"
    n_neighbors: PositiveInt = 10
    radius: PositiveFloat | None = None
    gamma: PositiveFloat | None = None

    def prepare(self, X: Matrix, features: Features) -> GraphGeometry:
        return GraphGeometry.of(X, features, self.n_neighbors, self.gamma, self.edges, self.radius)

    def step(self, geometry: GraphGeometry, state: State) -> tuple[State, Model]:
        graph, unlabeled = geometry.graph, ~state.given
        slopes, intercept = self._fit_trend(
            geometry.projection.apply(geometry.X[state.given]), state.labels[state.given]
        )
        trend = LinearModel(slopes, intercept).predict(geometry.projection.apply(geometry.X))
        totals = graph.gather(np.where(unlabeled, 0, state.labels - trend)[:, None])
        values = solvers.regularized(graph, totals, graph.gather(state.given), self.smoothing)
        state = state.soft_label(
            trend[unlabeled] + values[graph.node_of[unlabeled], 0],
            np.ones(unlabeled.sum()),
            arrays={"values": values, "slopes": slopes, "intercept": np.array(intercept)},
            metrics={"smoothness": smoothness(graph.weights, values)},
            stop_reason=NOTHING_TO_ITERATE if unlabeled.any() else NO_UNLABELED_ROWS,
        )
        return state, self.finish(geometry, state)

    def finish(self, geometry: GraphGeometry, state: State) -> Model:
        trend = LinearModel(state.arrays["slopes"], float(state.arrays["intercept"]))
        nodes = NodeValues(geometry.projection, geometry.graph.affinity, state.arrays["values"], np.zeros(1))
        return TrendAndNodes(ProjectedModel(geometry.projection, trend), nodes)

    def transduce(self, geometry: GraphGeometry, state: State, model: Model, rows: Array) -> Array:
        return state.labels[rows]

    def _fit_trend(self, points: Array, y: Array) -> tuple[Array, float]:
        if not self.trend or len(y) < FEWEST_LABELS_FOR_TREND:
            return np.zeros(points.shape[1]), float(y.mean())
        ridge = RidgeCV(RIDGE_PENALTIES).fit(points, y)
        return ridge.coef_, float(ridge.intercept_)
