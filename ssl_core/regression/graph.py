"""Laplacian-regularised regression (Belkin, Matveeva and Niyogi 2004)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ssl_core.base import RegressionMethod
from ssl_core.features import Array, Features, Matrix
from ssl_core.graph import solvers
from ssl_core.graph.model import GraphGeometry, NodeValues
from ssl_core.graph.weights import Edges, Graph, build_graph, smoothness
from ssl_core.loop import NO_UNLABELED_ROWS, NOTHING_TO_ITERATE, Model, State
from ssl_core.projection import ProjectedModel, fit_denoising
from ssl_core.regression.linear import LinearModel

RIDGE_PENALTIES = np.geomspace(1e-3, 1e4, 15)
SMOOTHINGS = (0.1, 1.0, 10.0, 100.0)
N_FOLDS = 5
ROUGH_TOLERANCE = 1e-3
FADE = 1e-3


@dataclass(frozen=True)
class TrendAndNodes(Model):
    """A linear trend, plus what the nodes near a row add to it."""

    trend: Model
    nodes: NodeValues

    def predict(self, X: Matrix) -> Array:
        return self.trend.predict(X) + self.nodes.predict(X)[:, 0]


class GraphRegressor(RegressionMethod[GraphGeometry]):
    def __init__(
        self,
        smoothing: PositiveFloat | None = None,
        trend: bool = True,
        edges: Edges = "knn",
        n_neighbors: PositiveInt = 10,
        radius: PositiveFloat | None = None,
        gamma: PositiveFloat | None = None,
    ) -> None:
        self.smoothing = smoothing
        self.trend = trend
        self.edges = edges
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.gamma = gamma

    def prepare(self, X: Matrix, features: Features) -> GraphGeometry:
        projection = fit_denoising(X, features)
        graph = build_graph(projection.apply(X), self.n_neighbors, self.gamma, self.edges, self.radius)
        return GraphGeometry(X, features, projection, graph)

    def step(self, geometry: GraphGeometry, state: State) -> tuple[State, Model]:
        graph, given, unlabeled = geometry.graph, np.flatnonzero(state.given), np.flatnonzero(~state.given)
        trend = self._fit_trend(geometry, state)
        residuals = state.labels[given] - trend.predict(geometry.X[given])
        nodes = graph.node_of[given]
        smoothing = self.smoothing or _choose_smoothing(graph, nodes, residuals)
        values = _smooth(graph, nodes, residuals, smoothing)
        state = state.soft_label(
            trend.predict(geometry.X[unlabeled]) + values[graph.node_of[unlabeled], 0],
            np.ones(len(unlabeled)),
            arrays={"values": values},
            metrics={"smoothness": smoothness(graph.weights, values), "smoothing": smoothing},
            stop_reason=NOTHING_TO_ITERATE if len(unlabeled) else NO_UNLABELED_ROWS,
        )
        return state, self.finish(geometry, state)

    def finish(self, geometry: GraphGeometry, state: State) -> Model:
        nodes = NodeValues(geometry.projection, geometry.graph.affinity, state.arrays["values"], np.zeros(1))
        return TrendAndNodes(self._fit_trend(geometry, state), nodes)

    def transduce(self, geometry: GraphGeometry, state: State, model: Model, rows: Array) -> Array:
        return state.labels[rows]

    def _fit_trend(self, geometry: GraphGeometry, state: State) -> Model:
        from sklearn.linear_model import RidgeCV

        points, y = geometry.projection.apply(geometry.X[state.given]), state.labels[state.given]
        if not self.trend or len(y) < 3:
            return ProjectedModel(geometry.projection, LinearModel(np.zeros(points.shape[1]), float(y.mean())))
        ridge = RidgeCV(RIDGE_PENALTIES).fit(points, y)
        return ProjectedModel(geometry.projection, LinearModel(ridge.coef_, float(ridge.intercept_)))


def _smooth(graph: Graph, nodes: Array, y: Array, smoothing: float, tol: float = solvers.TOLERANCE) -> Array:
    n_nodes = graph.weights.shape[0]
    totals, counts = np.bincount(nodes, y, n_nodes), np.bincount(nodes, minlength=n_nodes)
    return solvers.regularized(graph, totals[:, None], counts, smoothing, tol)


def _choose_smoothing(graph: Graph, nodes: Array, y: Array) -> float:
    folds = np.arange(len(y)) % N_FOLDS

    def error(smoothing: float) -> float:
        total = 0.0
        for fold in np.unique(folds):
            held = folds == fold
            values = _smooth(graph, nodes[~held], y[~held], smoothing, ROUGH_TOLERANCE)
            total += ((values[nodes[held], 0] - y[held]) ** 2).sum()
        return total

    return min(SMOOTHINGS, key=error)
