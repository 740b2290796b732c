"""Linear and kernel learners. Their folds share one factorised kernel, and their cost hardly grows with the classes."""

from dataclasses import dataclass, replace

import numpy as np

from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.learner import Fits, Tuned
from ssl_core.ensemble.representations import Embedding, spread_of
from ssl_core.loop import Model
from ssl_core.models.kernels import Kernel, fit_kernel_ridge, fit_ridge
from ssl_core.models.linear import fit_logistic, one_hot
from ssl_core.preprocessing.pipeline import Affine, Pipeline
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced
from ssl_core.utils.parallel import thread_map

RATE, PENALTY, STUDENT_PENALTY = 1.5, 0.05, 0.2
MOST_ROWS, MOST_LANDMARKS = 20_000, 800
MOST_METRIC_ROWS, METRIC_LANDMARKS, DRAFT_LANDMARKS, GRADIENT_ROWS, MOST_GRADIENTS = 3000, 300, 150, 300, 12
METRIC_SHRINKAGE, RELEVANCE_ROUNDS = 0.1, 2
RELATIVE_PENALTIES = np.geomspace(1e-6, 100, 50)


@dataclass(frozen=True)
class Ridge:
    penalty: float

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        data = data.at_most(MOST_ROWS)
        return Fits(fit_ridge(data.X, data.y, data.fold_weights, self.penalty))


class Mean:
    """The average label. It gets weight where the folds show that the others have no skill."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        return Fits([Affine(np.zeros(data.X.shape[1]), np.average(data.y, 0, each)) for each in data.fold_weights])


class BayesianRidge:
    """A linear trend, with the penalty under which each fold's labels are likeliest."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        data = data.at_most(MOST_METRIC_ROWS)
        centre = data.X.mean(axis=0)
        points, basis = _in_their_span(data.X - centre)

        def fit_fold(train: Array) -> Model:
            rows, weights = data.distinct(np.flatnonzero(train))
            mean, mean_label = np.average(points[rows], 0, weights), np.average(data.y[rows], 0, weights)
            X, y = (points[rows] - mean) * np.sqrt(weights)[:, None], (data.y[rows] - mean_label) * np.sqrt(weights)
            squares, axes = np.linalg.eigh(X.T @ X)
            squares, moments = np.maximum(squares, 0), y @ X @ axes
            penalties = RELATIVE_PENALTIES[:, None] * (squares.sum() / len(y) or 1.0)
            left = np.maximum(y @ y - (moments**2 / (squares + penalties)).sum(axis=1), 1e-12)
            best = np.argmin((len(y) - 1) * np.log(left) + np.log1p(squares / penalties).sum(axis=1))
            coef = axes @ (moments / (squares + penalties[best]))
            slopes = coef if basis is None else basis @ coef
            return Affine(slopes, mean_label - mean @ coef - centre @ slopes)

        return Fits(thread_map(fit_fold, data.train))


@dataclass(frozen=True)
class KernelRidge:
    """With a Matérn kernel. It is exact while every labelled row is a landmark."""

    rate: float = RATE
    penalty: float = PENALTY

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        data = data.at_most(MOST_ROWS)
        kernel = _kernel(data.X, MOST_LANDMARKS, self.rate)
        return Fits(fit_kernel_ridge(kernel, data.X, data.y, data.fold_weights, self.penalty), (kernel,))


@dataclass(frozen=True)
class Logistic:
    C: float = 10.0

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        points, basis = _in_their_span(data.X) if isinstance(data.X, np.ndarray) else (data.X, None)

        def fit_fold(weights: Array) -> Model:
            model = fit_logistic(points, data.y * weights[:, None], self.C, tol=1e-4)
            return model if basis is None else replace(model, coef=basis @ model.coef)

        return Fits(thread_map(fit_fold, data.fold_weights))


class RelevanceKernel:
    """Kernel ridge, with each feature weighed by how much a first fit changes along it (Radhakrishnan et al. 2024)."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        data = data.at_most(MOST_METRIC_ROWS)

        def fit_fold(train: Array) -> Model:
            rows, y, weights = Embedding((), data.X[train]), data.y[train], data.weights[train]
            for _ in range(RELEVANCE_ROUNDS):
                relevance = np.mean(_gradients(rows.points, y, weights, PENALTY) ** 2, axis=0)
                relevance += METRIC_SHRINKAGE * relevance.mean() + 1e-12
                rows = rows.then(Scaling(np.zeros(len(relevance)), relevance**-0.5)).unit()
            return _kernel_model(rows, y, weights, PENALTY)

        return Fits(thread_map(fit_fold, data.train))


@dataclass(frozen=True)
class Student:
    """Kernel ridge on real labels and pseudo-labels, which are enough to turn its axes as well as stretch them.

    Attributes
    ----------
    pseudo_labels : (n_folds, n_unlabeled) class codes or NaN. Each fold's owe nothing to its held-out labels.
    """

    pseudo_labels: Array

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        data = data.at_most(MOST_METRIC_ROWS)

        def fit_fold(fold: int) -> Model:
            train, accepted = data.train[fold], ~np.isnan(self.pseudo_labels[fold])
            points = np.vstack([data.X[train], data.unlabeled[accepted]])  # type: ignore[index]
            y = np.vstack([data.y[train], one_hot(self.pseudo_labels[fold, accepted], data.y.shape[1])])
            weights = np.append(data.weights[train], np.ones(accepted.sum()))
            metric = spread_of(_gradients(points, y, weights, STUDENT_PENALTY), METRIC_SHRINKAGE)
            rows = Embedding((), points).then(Affine(metric.T.copy(), 0.0)).unit()
            return _kernel_model(rows, y, weights, STUDENT_PENALTY)

        return Fits(thread_map(fit_fold, range(len(data.train))))


def _in_their_span(points: Array) -> tuple[Array, Array | None]:
    """Fewer rows than features span few directions, which all folds can share: the rows in those, and their basis."""
    if points.shape[1] <= len(points):
        return points, None
    basis, values, coordinates = np.linalg.svd(points.T, full_matrices=False)
    return coordinates.T * values, basis


def _kernel(points: Matrix, most_landmarks: int, rate: float = RATE) -> Kernel:
    return Kernel(points[evenly_spaced(points.shape[0], most_landmarks)], rate, order=3)


def _kernel_model(rows: Embedding, y: Array, weights: Array, penalty: float) -> Model:
    kernel = _kernel(rows.points, METRIC_LANDMARKS)
    return Pipeline((*rows.steps, kernel), *fit_kernel_ridge(kernel, rows.points, y, weights[None], penalty))


def _gradients(points: Array, y: Array, weights: Array, penalty: float) -> Array:
    """(n, n_features) the gradients of a first fit's outputs at some rows. Many classes are mixed into a few."""
    if y.shape[1] > MOST_GRADIENTS:
        y = y @ np.linalg.qr(np.random.default_rng(0).normal(size=(y.shape[1], MOST_GRADIENTS)))[0]
    kernel, rows = _kernel(points, DRAFT_LANDMARKS), points[evenly_spaced(len(points), GRADIENT_ROWS)]
    (draft,) = fit_kernel_ridge(kernel, points, y, weights[None], penalty)
    slopes = kernel.slopes(rows)
    return np.vstack([(slopes * coef) @ kernel.landmarks - (slopes @ coef)[:, None] * rows for coef in draft.matrix.T])
