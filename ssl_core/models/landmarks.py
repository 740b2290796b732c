"""Features whose dot products are an RBF kernel (Williams and Seeger 2001), so that a linear solver can use it."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ssl_core.loop import Model
from ssl_core.models.linear import LinearModel
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows
from ssl_core.utils.products import dense_product, squared_lengths

MOST_LANDMARKS = 300
WIDTH = 2.0


@stored("landmarks")
@dataclass(frozen=True)
class Landmarks:
    """A row's kernel values with `points`, times `whitener`, are its features. They are exact for the points."""

    points: Matrix
    gamma: float
    whitener: Array

    def kernel(self, rows: Matrix) -> Array:
        return np.exp(-self.gamma * squared_distances(rows, self.points))

    def features(self, rows: Matrix) -> Array:
        return map_rows(lambda block: self.kernel(block) @ self.whitener, rows)

    def model(self, linear: LinearModel) -> KernelModel:
        """For rows, a model that was fitted to their features."""
        return KernelModel(self, LinearModel(self.whitener @ linear.coef, linear.intercept))


@stored("kernel_model")
@dataclass(frozen=True)
class KernelModel(Model):
    """A linear model of the kernel values."""

    landmarks: Landmarks
    linear: LinearModel

    def predict(self, X: Matrix) -> Array:
        return map_rows(lambda rows: self.linear.predict(self.landmarks.kernel(rows)), X)


def fit_landmarks(rows: Matrix, gamma: float | None, rng: np.random.Generator) -> Landmarks:
    """Landmarks drawn from the rows. By default γ follows their mean squared distance."""
    points = rows[rng.permutation(rows.shape[0])[:MOST_LANDMARKS]]
    distances = squared_distances(points, points)
    gamma = gamma or WIDTH / max(float(distances.mean()), 1e-12)
    strengths, axes = linalg.eigh(np.exp(-gamma * distances), driver="evd")
    kept = strengths > 1e-6 * strengths[-1]
    return Landmarks(points, gamma, axes[:, kept] / np.sqrt(strengths[kept]))


def squared_distances(rows: Matrix, points: Matrix) -> Array:
    distances = -2 * dense_product(rows, points.T)
    distances += squared_lengths(rows)[:, None]
    distances += squared_lengths(points)
    return np.maximum(distances, 0, out=distances)
