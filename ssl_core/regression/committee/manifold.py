"""Coordinates that follow the shape of the rows: near along a chain of neighbours is near, and clusters lie apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from ssl_core.models.graph.model import NodeValues
from ssl_core.models.graph.weights import build_graph
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.decomposition import fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, evenly_spaced

MOST_NODES = 1200
N_NEIGHBORS = 12
N_COORDINATES = 17
LEAK = 1e-3
"""A walk on the graph ends with about this chance a step. That keeps separate clusters a finite distance apart."""


@stored("manifold")
@dataclass(frozen=True)
class Manifold:
    """The graph's smoothest eigenvectors, scaled so that distance measures how long a random walk takes."""

    nodes: NodeValues

    @classmethod
    def of(cls, X: Array, features: Features) -> Self:
        projection = fit_denoising(X, features)
        graph = build_graph(projection.apply(X[evenly_spaced(len(X), MOST_NODES)]), N_NEIGHBORS)
        weights = graph.weights.toarray()
        degrees = weights.sum(axis=1)
        roots = np.sqrt(degrees + (LEAK * degrees.mean() or 1.0))[:, None]
        last = len(weights) - 1
        staying, vectors = linalg.eigh(
            weights / roots / roots.T, subset_by_index=(max(0, last + 1 - N_COORDINATES), last)
        )
        coordinates = vectors / roots / np.sqrt(1 + LEAK - staying)
        coordinates -= coordinates.mean(axis=0)
        coordinates /= np.sqrt(np.mean(coordinates**2)) or 1.0
        return cls(NodeValues(projection, graph.affinity, coordinates, np.zeros(len(staying))))

    def apply(self, X: Array) -> Array:
        return self.nodes.predict(X)
