"""What the graph methods keep: a table's graph, and values on its nodes that answer for any row."""

from dataclasses import dataclass
from typing import Self

from ssl_core.loop import Geometry, Model
from ssl_core.models.graph.weights import Affinity, Edges, Graph, build_graph
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.decomposition import Projection, fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix


@dataclass(frozen=True)
class GraphGeometry(Geometry):
    """The graph of the projected rows."""

    projection: Projection
    graph: Graph

    @classmethod
    def of(
        cls, X: Matrix, features: Features, n_neighbors: int, gamma: float | None, edges: Edges, radius: float | None
    ) -> Self:
        projection = fit_denoising(X, features)
        graph = build_graph(projection.apply(X), n_neighbors, gamma, edges, radius, noisy=projection.axes is not None)
        return cls(X, features, projection, graph)


@stored("node_values")
@dataclass(frozen=True)
class NodeValues(Model):
    """A row takes the weighted mean of the (n_nodes, n_outputs) `values` near it, or `default` if none is near."""

    projection: Projection
    affinity: Affinity
    values: Array
    default: Array
    uses_pseudo_labels = False

    def predict(self, X: Matrix) -> Array:
        return self.affinity.interpolate(self.projection.apply(X), self.values, self.default)
