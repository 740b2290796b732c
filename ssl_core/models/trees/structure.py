"""Grown trees as flat arrays, and the compiled walk from root to leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.compiling import compiled

CACHED_ROWS = 512
"""So many rows go through all the trees together, and stay in the processor's cache meanwhile."""


@stored("trees")
@dataclass(frozen=True)
class Trees:
    """Any number of binary trees. A node comes before its children.

    Attributes
    ----------
    roots : (n_trees,) each tree's first node.
    feature, threshold : (n_nodes,) a row goes left if this feature is at or under the threshold.
    child : (n_nodes,) the left child, which the right one follows. 0 marks a leaf.
    mean : (n_nodes, n_outputs) the weighted mean of the node's targets.
    """

    roots: Array
    feature: Array
    threshold: Array
    child: Array
    mean: Array

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        offsets = np.cumsum([0] + [len(part.child) for part in parts[:-1]], dtype=np.uint32)
        placed = list(zip(parts, offsets, strict=True))
        return cls(
            np.concatenate([part.roots + offset for part, offset in placed]),
            np.concatenate([part.feature for part in parts]),
            np.concatenate([part.threshold for part in parts]),
            np.concatenate([part.child + offset * (part.child > 0) for part, offset in placed]),
            np.concatenate([part.mean for part in parts]),
        )

    def leaves(self, X: Array, tree: int = 0) -> Array:
        """The node at which each row leaves this tree."""
        nodes, moving = np.empty((2, len(X)), np.uint32)
        _descend(_rows(X), self.roots[tree], self.feature, self.threshold, self.child, nodes, moving)
        return nodes

    def average(self, X: Array) -> Array:
        """(n_rows, n_outputs) the mean over the trees of each row's leaf, always summed in the same order."""
        totals = np.zeros((len(X), self.mean.shape[1]))
        _add_leaves(_rows(X), self.roots, self.feature, self.threshold, self.child, self.mean, totals)
        return totals / len(self.roots)


def _rows(X: Array) -> Array:
    """Numba would compile again for a read-only or strided array."""
    return np.require(X, np.float64, ["C", "W"])


@compiled()
def _descend(X: Array, root: int, feature: Array, threshold: Array, child: Array, nodes: Array, moving: Array) -> None:
    """All rows go down a level at a time. No branch depends on a row, so the processor overlaps their steps."""
    for index in range(len(X)):
        nodes[index], moving[index] = root, index
    n_moving = len(X) if child[root] else 0
    while n_moving:
        kept = np.uint64(0)
        for position in range(n_moving):
            row = moving[np.uint64(position)]
            node = nodes[row]
            node = np.uint32(child[node] + (X[row, feature[node]] > threshold[node]))
            nodes[row], moving[kept] = node, row
            kept += np.uint64(child[node] != 0)
        n_moving = np.int64(kept)  # type: ignore[assignment]


@compiled()
def _add_leaves(
    X: Array, roots: Array, feature: Array, threshold: Array, child: Array, mean: Array, totals: Array
) -> None:
    nodes, moving = np.zeros(CACHED_ROWS, np.uint32), np.zeros(CACHED_ROWS, np.uint32)
    for start in range(0, len(X), CACHED_ROWS):
        block, block_totals = X[start : start + CACHED_ROWS], totals[start : start + CACHED_ROWS]
        for root in roots:
            _descend(block, root, feature, threshold, child, nodes, moving)
            for output in range(mean.shape[1]):
                for row in range(len(block)):
                    block_totals[row, output] += mean[nodes[row], output]
