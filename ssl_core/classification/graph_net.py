"""A network that is regularised by a graph (Weston, Ratle and Collobert 2008)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from ssl_core.classification.network_method import Loss, NetworkMethod
from ssl_core.errors import InputError
from ssl_core.models.graph.weights import build_graph
from ssl_core.parameters import Seed
from ssl_core.preprocessing.decomposition import ProjectedGeometry, fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

LOCALITY_PER_STEP, LONGEST_WALK = 10.0, 30


@dataclass(frozen=True)
class WalkGeometry(ProjectedGeometry):
    """The graph as a random walk.

    Attributes
    ----------
    node_of : (n_rows,) each row's node.
    targets : (n_edges,) the row that each edge leads to, node by node.
    cumulative : (n_edges,) the running sum of the edges' chances, so that those of node i lie between i and i + 1.
    locality : how many times longer a random pair's squared distance is than an edge's.
    """

    node_of: Array
    targets: Array
    cumulative: Array
    locality: float

    @property
    def walk_length(self) -> int:
        """Among dense rows a single edge is so short that hardly any crosses a boundary, and the gradient is noise."""
        return max(1, int(self.locality / LOCALITY_PER_STEP))

    def neighbors(self, rows: Array, rng: np.random.Generator) -> Array:
        """A neighbour of each row, drawn in proportion to the weight of its edge."""
        return self.targets[np.searchsorted(self.cumulative[:-1], self.node_of[rows] + rng.random(rows.shape))]


@method("classification.graph_net")
class GraphNetClassifier(NetworkMethod[WalkGeometry]):
    """Train a network to fit the labels, and to give neighbouring rows the same answer.

    Unlike label propagation, the result is a function of the features, and predicting needs no neighbour search.

    Parameters
    ----------
    smoothness : float or None, default=None
        λ, the final weight of S. By default it is higher the nearer that neighbours are than other rows.
    layer : int or None, default=None
        Take S on this hidden layer, counted from 1. By default it is taken on the probabilities.
    hidden : list of int, default=(64,)
        The number of units in each hidden layer.
    n_neighbors : int, default=10
        The edges that a row draws.
    max_iter : int, default=5
        The number of iterations, over which λ grows from 0.
    random_state : int or None, default=0
        The seed of the first weights and of the batches.

    References
    ----------
    .. [1] J. Weston, F. Ratle and R. Collobert, "Deep learning via semi-supervised embedding", ICML 2008.

    Examples
    --------
    >>> from ssl_core import GraphNetClassifier
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> y = ["low", None, None, None, None, None, None, "high"]
    >>> GraphNetClassifier(n_neighbors=2).fit(X, y).predict([[4], [9]]).tolist()
    ['low', 'high']
    """

    smoothness: NonNegativeFloat | None = None
    layer: PositiveInt | None = None
    hidden: Sequence[PositiveInt] = (64,)
    n_neighbors: PositiveInt = 10
    max_iter: PositiveInt = 5
    random_state: Seed = 0

    def prepare(self, X: Matrix, features: Features) -> WalkGeometry:
        if self.layer is not None and self.layer > len(self.hidden):
            raise InputError(
                f"layer is {self.layer}, but hidden is {list(self.hidden)}. "
                "Choose one of its layers, or leave layer out to smooth the probabilities."
            )
        projection = fit_denoising(X, features)
        points = projection.apply(X)
        graph = build_graph(points, self.n_neighbors)
        edges, first_rows = graph.weights.tocoo(), np.unique(graph.node_of, return_index=True)[1]
        targets = first_rows[edges.col] if edges.nnz else first_rows  # a lone node is its own neighbour
        cumulative = np.cumsum(edges.data / graph.weights.sum(axis=1)[edges.row])
        locality = 2 * points.var(axis=0).sum() / max(np.mean(graph.affinity.reach**2), 1e-300)
        locality = min(float(locality), LOCALITY_PER_STEP * LONGEST_WALK)
        return WalkGeometry(X, features, projection, points, graph.node_of, targets, cumulative, locality)

    def weigh(self, geometry: WalkGeometry, loss: Loss, ramp: float) -> Loss:
        n_units = self.hidden[self.layer - 1] if self.layer else 1  # S sums over a hidden layer's units
        weight = geometry.locality / geometry.walk_length / n_units if self.smoothness is None else self.smoothness
        return replace(loss, smoothness=ramp * weight, layer=self.layer)

    def partners(self, geometry: WalkGeometry, rows: Array, rng: np.random.Generator) -> Array:
        for _ in range(geometry.walk_length):
            rows = geometry.neighbors(rows, rng)
        return rows
