"""A network that is regularised by a graph (Weston, Ratle and Collobert 2008)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from ssl_core.classification.network import Loss
from ssl_core.classification.network_method import NetworkMethod
from ssl_core.errors import InputError
from ssl_core.features import Array, Features, Matrix
from ssl_core.graph.weights import build_graph
from ssl_core.projection import ProjectedGeometry, fit_denoising


@dataclass(frozen=True)
class EdgeGeometry(ProjectedGeometry):
    """`ends` is (2, n_edges) row numbers, and `cumulative` the running share of the edges' weight."""

    ends: Array
    cumulative: Array


class GraphNetClassifier(NetworkMethod[EdgeGeometry]):
    def __init__(
        self,
        smoothness: NonNegativeFloat = 3.0,
        layer: PositiveInt | None = None,
        hidden: Sequence[PositiveInt] = (64,),
        n_neighbors: PositiveInt = 10,
        max_iter: PositiveInt = 5,
        random_state: int | None = 0,
    ) -> None:
        self.smoothness = smoothness
        self.layer = layer
        self.hidden = hidden
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.random_state = random_state

    def prepare(self, X: Matrix, features: Features) -> EdgeGeometry:
        if self.layer is not None and self.layer > len(self.hidden):
            raise InputError(
                f"layer is {self.layer}, but the network has {len(self.hidden)} hidden layers. "
                "Choose one of them, or leave layer out to smooth the output."
            )
        projection = fit_denoising(X, features)
        points = projection.apply(X)
        graph = build_graph(points, self.n_neighbors)
        edges, first_rows = graph.weights.tocoo(), np.unique(graph.node_of, return_index=True)[1]
        ends = first_rows[np.array(edges.coords)]
        return EdgeGeometry(X, features, projection, points, ends, np.cumsum(edges.data / edges.data.sum()))

    def weigh(self, loss: Loss, ramp: float) -> Loss:
        return replace(loss, smoothness=ramp * self.smoothness, layer=self.layer)

    def draw_unlabeled(
        self, geometry: EdgeGeometry, unlabeled: Array, shape: tuple[int, int], rng: np.random.Generator
    ) -> Array:
        if not len(geometry.cumulative):  # every row is the same
            return rng.choice(unlabeled, shape)
        return np.hstack(geometry.ends[:, np.searchsorted(geometry.cumulative[:-1], rng.random(shape))])
