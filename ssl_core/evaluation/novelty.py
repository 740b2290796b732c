"""How far a row lies from the labelled ones. The saved model holds this."""

from dataclasses import dataclass

import numpy as np

from ssl_core.models.graph.neighbors import nearest
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows


@stored("novelty")
@dataclass(frozen=True)
class Novelty:
    """`landmarks` are labelled rows after `scaling`. Nine in ten held-out labelled rows lay within `usual` of one."""

    scaling: Scaling
    landmarks: Matrix
    usual: float

    def stretch(self, X: Matrix) -> Array:
        """1 for a row that is like the labelled ones, and beyond that its distance as a multiple of the usual."""
        distances = map_rows(lambda rows: nearest_distances(self.scaling.apply(rows), self.landmarks), X)
        return self.stretch_at(distances)

    def stretch_at(self, distances: Array) -> Array:
        return np.maximum(distances / self.usual, 1)


def nearest_distances(rows: Matrix, points: Matrix) -> Array:
    """From each of `rows` to the nearest of `points`."""
    return np.sqrt(nearest(rows, points, 1)[1][:, 0])
