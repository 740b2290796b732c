"""Laplacian-regularised regression (Belkin, Matveeva and Niyogi 2004)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ssl_core.base import RegressionMethod
from ssl_core.evaluation.folds import Fold
from ssl_core.loop import NO_UNLABELED_ROWS, NOTHING_TO_ITERATE, Model, State
from ssl_core.models.equations import Equation
from ssl_core.models.graph import solvers
from ssl_core.models.graph.model import GraphGeometry, NodeValues
from ssl_core.models.graph.weights import Edges, smoothness
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Pipeline
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

RIDGE_PENALTIES = np.geomspace(1e-3, 1e4, 15)


@stored("trend_and_nodes")
@dataclass(frozen=True)
class TrendAndNodes(Model):
    """A linear trend, plus what the nodes near a row add to it."""

    trend: Model
    nodes: NodeValues
    uses_pseudo_labels = False

    def predict(self, X: Matrix) -> Array:
        return self.trend.predict(X) + self.nodes.predict(X)[:, 0]


@method("regression.graph")
class GraphRegressor(RegressionMethod[GraphGeometry]):
    """Join each row to its nearest neighbours, and find values that fit the labels and vary little along the edges.

    Parameters
    ----------
    smoothing : float, default=1.0
        The weight of the smoothness S against the squared error on the labelled rows.
    trend : bool, default=True
        Fit a ridge regression first, and spread only what it leaves. A graph alone flattens every slope.
    edges : {"knn", "epsilon"}, default="knn"
        ``knn`` joins a row to its `n_neighbors` nearest, and ``epsilon`` to those within `radius`.
    n_neighbors : int, default=10
        The edges that a row draws. With ``epsilon`` it draws at most ten times as many.
    radius : float or None, default=None
        ε, in scaled units. By default nine rows in ten have `n_neighbors` rows within it.
    gamma : float or None, default=None
        γ of the weights exp(−γ·distance²), in scaled units. By default it follows the local density.

    References
    ----------
    .. [1] M. Belkin, I. Matveeva and P. Niyogi, "Regularization and semi-supervised learning on large graphs", COLT
       2004.

    Examples
    --------
    >>> from ssl_core import GraphRegressor
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> y = [5, None, None, None, None, None, None, 9]
    >>> GraphRegressor(n_neighbors=2).fit(X, y).transduction_.round()
    array([5., 5., 5., 5., 9., 9., 9., 9.])
    """

    validates = True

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
        points, weights = geometry.projection.apply(geometry.X), geometry.weights(state) * state.given
        given = points[state.given], state.labels[state.given], weights[state.given]
        folds = geometry.folds.split(geometry.X, state.labels, stratify=False) if self.trend else []
        slopes, intercept = _fit_trend(*given, folds)
        trend = Equation(slopes, intercept).predict(points)
        totals = graph.gather(np.where(unlabeled, 0, weights * (state.labels - trend))[:, None])
        values = solvers.regularized(graph, totals, graph.gather(weights), self.smoothing)
        state = state.soft_label(
            trend[unlabeled] + values[graph.node_of[unlabeled], 0],
            np.ones(unlabeled.sum()),
            arrays={"values": values, "slopes": slopes, "intercept": np.array(intercept)},
            metrics={"smoothness": smoothness(graph.weights, values)},
            stop_reason=NOTHING_TO_ITERATE if unlabeled.any() else NO_UNLABELED_ROWS,
        )
        return state, self.finish(geometry, state)

    def finish(self, geometry: GraphGeometry, state: State) -> Model:
        trend = Equation(state.arrays["slopes"], float(state.arrays["intercept"]))
        nodes = NodeValues(geometry.projection, geometry.graph.affinity, state.arrays["values"], np.zeros(1))
        return TrendAndNodes(Pipeline((geometry.projection,), trend), nodes)

    def transduce(self, geometry: GraphGeometry, state: State, model: Model, rows: Array) -> Array:
        return state.labels[rows]


def _fit_trend(points: Array, y: Array, weights: Array, folds: list[Fold]) -> tuple[Array, float]:
    """Ridge regression with the penalty that errs least on the folds. With no fold there is no slope."""

    def fit(rows: Array, penalties: Array) -> tuple[Array, Array]:
        centre, mean, root = weights[rows] @ points[rows], weights[rows] @ y[rows], np.sqrt(weights[rows])
        centre, mean = centre / weights[rows].sum(), mean / weights[rows].sum()
        design, targets = (points[rows] - centre) * root[:, None], (y[rows] - mean) * root
        is_wide = len(rows) < design.shape[1]  # one decomposition of the smaller Gram matrix serves every penalty
        squares, axes = np.linalg.eigh(design @ design.T if is_wide else design.T @ design)
        solved = axes @ (
            (axes.T @ (targets if is_wide else targets @ design))[:, None] / (squares[:, None] + penalties)
        )
        slopes = design.T @ solved if is_wide else solved
        return slopes, mean - centre @ slopes

    errors = np.zeros(len(RIDGE_PENALTIES))
    for fold in folds:
        slopes, intercepts = fit(fold.train, RIDGE_PENALTIES)
        errors += weights[fold.held_out] @ (points[fold.held_out] @ slopes + intercepts - y[fold.held_out, None]) ** 2
    slopes, intercepts = fit(np.arange(len(y)), RIDGE_PENALTIES[[errors.argmin()]] if folds else np.array([np.inf]))
    return slopes[:, 0], float(intercepts[0])
