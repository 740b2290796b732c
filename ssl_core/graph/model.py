"""What the graph methods keep: a table's graph, and values on its nodes that answer for any row."""

from dataclasses import dataclass

from ssl_core.features import Array, Matrix
from ssl_core.graph.weights import Affinity, Graph
from ssl_core.loop import Geometry, Model
from ssl_core.projection import Projection


@dataclass(frozen=True)
class GraphGeometry(Geometry):
    """The graph of the projected rows."""

    projection: Projection
    graph: Graph


@dataclass(frozen=True)
class NodeValues(Model):
    """A row takes the weighted mean of the (n_nodes, n_outputs) `values` near it, or `default` if none is near."""

    projection: Projection
    affinity: Affinity
    values: Array
    default: Array

    def predict(self, X: Matrix) -> Array:
        return self.affinity.interpolate(self.projection.apply(X), self.values, self.default)
