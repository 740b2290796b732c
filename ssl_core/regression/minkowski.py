"""A nearest-neighbour regressor that takes one more row without searching again."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ssl_core.loop import Model
from ssl_core.models.graph.neighbors import insert_neighbor, without_self
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.compiling import compiled
from ssl_core.utils.parallel import map_rows


@stored("neighbor_mean")
@dataclass(frozen=True)
class NeighborMean(Model):
    """The weighted mean of the `values` of the `k` nearest points, by the Minkowski distance of order `p`.

    `columns` is the points transposed, (n_features, n_points). Distances are left as their p-th powers.
    """

    columns: Array
    values: Array
    k: int
    p: int
    weights: Array

    def search(self, rows: Array, k: int) -> tuple[Array, Array]:
        """The indices and distances of each row's `k` nearest points, nearest first. Ties go to the earlier."""
        return _search(rows, self.columns, self.p, k)

    def predict(self, X: Array) -> Array:
        near = map_rows(lambda rows: self.search(rows, self.k)[0], X, block=1024)
        return np.average(self.values[near], axis=1, weights=self.weights[near])


@dataclass(frozen=True)
class Learner:
    """A regressor, and the `k` nearest other points of each of its points: their `neighbors` and `distances`."""

    model: NeighborMean
    neighbors: Array
    distances: Array

    @classmethod
    def of(cls, model: NeighborMean) -> Self:
        """Search from scratch. It needs more than `k` points."""
        return cls(model, *without_self(*model.search(np.ascontiguousarray(model.columns.T), model.k + 1)))

    def gains(self, rows: Array) -> tuple[Array, Array]:
        """Each row's prediction, and how much adding it would cut the squared error of its `k` nearest points.

        Each of those is predicted from the other points. The row matters to it only by replacing its last neighbour.
        """
        near = self.model.search(rows, self.model.k)
        return _gains(*near, self.neighbors, self.distances, self.model.values, self.model.weights)

    def add(self, row: Array, value: float) -> Learner:
        """With one more point. Only the lists that it enters change."""
        model, n_points = self.model, len(self.neighbors)
        to_row = _distances(row, model.columns, model.p, np.empty(n_points))
        own = np.argsort(to_row, kind="stable")[: model.k]
        neighbors, distances = np.vstack([self.neighbors, own]), np.vstack([self.distances, to_row[own]])
        for point in np.flatnonzero(to_row < self.distances[:, -1]).tolist():
            insert_neighbor(neighbors, distances, point, n_points, to_row[point])
        columns, values = np.column_stack([model.columns, row]), np.append(model.values, value)
        grown = NeighborMean(columns, values, model.k, model.p, np.append(model.weights, 1))
        return Learner(grown, neighbors, distances)


@compiled()
def _gains(
    near: Array, to_row: Array, neighbors: Array, distances: Array, values: Array, weights: Array
) -> tuple[Array, Array]:
    labels, gains = np.zeros(len(near)), np.zeros(len(near))
    for row in range(len(near)):
        total, weight = _weighted_sum(near[row], values, weights)
        labels[row] = total / weight
        for place, point in enumerate(near[row]):
            if to_row[row, place] < distances[point, -1]:
                total, weight = _weighted_sum(neighbors[point], values, weights)
                before = values[point] - total / weight
                total, weight = _weighted_sum(neighbors[point, :-1], values, weights)
                after = values[point] - (total + labels[row]) / (weight + 1)
                gains[row] += weights[point] * (before**2 - after**2)
    return labels, gains


@compiled()
def _weighted_sum(points: Array, values: Array, weights: Array) -> tuple[float, float]:
    total = weight = 0.0
    for point in points:
        total, weight = total + weights[point] * values[point], weight + weights[point]
    return total, weight


@compiled()
def _search(rows: Array, columns: Array, p: int, k: int) -> tuple[Array, Array]:
    indices, distances = np.zeros((len(rows), k), np.int64), np.full((len(rows), k), np.inf)
    to_row = np.empty(columns.shape[1])
    for i in range(len(rows)):
        _distances(rows[i], columns, p, to_row)
        for point in range(len(to_row)):
            if to_row[point] < distances[i, k - 1]:
                insert_neighbor(indices, distances, i, point, to_row[point])
    return indices, distances


@compiled()
def _distances(row: Array, columns: Array, p: int, out: Array) -> Array:
    """The customary orders have loops of their own, which the compiler can turn into vector instructions."""
    out[:] = 0.0
    for feature in range(len(row)):
        column, value = columns[feature], row[feature]
        if p == 2:
            for point in range(len(out)):
                out[point] += (column[point] - value) ** 2
        elif p == 5:
            for point in range(len(out)):
                out[point] += abs(column[point] - value) ** 5
        else:
            for point in range(len(out)):
                out[point] += abs(column[point] - value) ** p
    return out
