"""How far validation on the labelled rows speaks for another row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ssl_core.classification.views import fit_view_scaling
from ssl_core.ensemble.dataset import Dataset
from ssl_core.models.graph.neighbors import nearest
from ssl_core.models.graph.weights import distinct_rows
from ssl_core.models.kernels import squared_distances
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_ROWS, MOST_NEIGHBORS = 1000, 5
FEWEST_ROWS, MOST_FEATURES, RIDGE = 10, 2000, 0.01
SLACK = 1.5
LEAST_FAMILIARITY = 1e-6
"""Even the strangest row keeps the order of its classes."""


@stored("familiarity")
@dataclass(frozen=True)
class Familiarity:
    """Compares a row's gap to the labelled rows with the gaps among those.

    Attributes
    ----------
    points : the labelled rows, scaled.
    k : a gap is the distance to the k-th nearest of them, since the nearest few may be replicates of one sample.
    gaps : (n_points,) each point's own gap.
    """

    scaling: Scaling
    points: Matrix
    k: int
    gaps: Array

    @classmethod
    def fit(cls, data: Dataset) -> Self:
        """A labelled row's gap is to the rows outside its group."""
        classes = data.y.argmax(axis=1) if data.y.ndim == 2 else np.zeros(len(data.y))
        _, first_rows, class_sizes = np.unique(classes, return_index=True, return_counts=True)
        rows = np.union1d(evenly_spaced(len(classes), MOST_ROWS), first_rows)
        scaling = fit_view_scaling(data.X[rows], data.features)
        rows = rows[distinct_rows(data.X[rows])[1]]
        points, groups = scaling.apply(data.X[rows]), rows if data.groups is None else data.groups[rows]
        k = int(np.clip(np.median(class_sizes) // 3, 1, MOST_NEIGHBORS))
        squares = np.abs(squared_distances(points, points))
        ordered = np.sort(np.where(groups == groups[:, None], np.inf, squares), axis=1)[:, :k]
        return cls(scaling, points, k, np.sqrt(np.max(ordered, axis=1, where=np.isfinite(ordered), initial=0.0)))

    def of(self, X: Matrix) -> Array:
        """1 for a row that is not much lonelier than the loneliest labelled one, and falling fast beyond."""
        reach = SLACK * self.gaps.max() or 1.0
        return np.maximum((reach / np.maximum(self._gaps(X), reach)) ** 4, LEAST_FAMILIARITY)

    def covers(self, X: Matrix) -> bool:
        """False if most of these rows lie clearly apart from the labelled ones."""
        slack = SLACK * (1 + 5 / len(self.gaps))  # a few labelled rows may lie close together by chance
        is_near = np.median(self._gaps(X)) <= max(slack * np.median(self.gaps), np.quantile(self.gaps, 0.9))
        return bool(is_near) and not _a_plane_parts(self.points, self.scaling.apply(X))

    def _gaps(self, X: Matrix) -> Array:
        return np.sqrt(nearest(self.scaling.apply(X), self.points, self.k)[1][:, -1])


def _a_plane_parts(labeled: Matrix, others: Matrix) -> bool:
    """Whether nine in ten labelled rows lie beyond nearly all the others, in one direction.

    An offset, as between two instruments, hardly changes the gaps if the features are correlated. It shows along
    Fisher's discriminant, on which each labelled row is placed by the other labelled rows.
    """
    if sparse.issparse(others) or others.shape[1] > MOST_FEATURES or min(len(labeled), len(others)) < FEWEST_ROWS:
        return False
    labeled, others = labeled - others.mean(axis=0), others - others.mean(axis=0)
    covariance = others.T @ others / len(others)
    ridge = RIDGE * (covariance.diagonal().mean() or 1.0) * np.eye(len(covariance))
    pulls = np.linalg.solve(covariance + ridge, labeled.T).T
    held_out = np.sum(labeled * (pulls.sum(axis=0) - pulls), axis=1) / (len(labeled) - 1)
    return bool(np.quantile(held_out, 0.1) > np.quantile(others @ pulls.mean(axis=0), 0.99))
