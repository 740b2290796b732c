"""Linear learners for text, whose cost hardly grows with the number of classes."""

import numpy as np
from scipy import linalg
from sklearn import linear_model

from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.learner import Fits, Tuned
from ssl_core.ensemble.linear import Logistic
from ssl_core.models.kernels import fit_ridge
from ssl_core.models.linear import softmax
from ssl_core.preprocessing.pipeline import Affine
from ssl_core.utils.arrays import Array, dense
from ssl_core.utils.parallel import thread_map
from ssl_core.utils.products import dense_product, squared_lengths

MOST_DUAL_ROWS, MOST_TUNING_ROWS, MOST_SELF_TRAINING_ROWS = 2000, 500, 10_000
PENALTY, PENALTIES = 0.3, np.geomspace(0.1, 30, 11)
"""In units of the rows' total variance."""
N_ROUNDS, SHARPNESS, LABEL_WEIGHT, SMOOTHING = 6, 16.0, 2.0, 0.003
N_BALANCING_STEPS, LEAST_BALANCING, DOUBT = 12, 0.5, 0.3


class TextRidge:
    """Ridge on rows with more features than labels. For a measurement, each fold tunes it by leaving one out."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        if len(data.y) > MOST_DUAL_ROWS:
            return Logistic().fit(data, tuned) if data.y.ndim == 2 else _fit_by_gradients(data)
        kernel = dense_product(data.X, data.X.T)

        def fit_fold(weights: Array) -> Affine:
            rows = np.flatnonzero(weights)
            own, y, shares = kernel[np.ix_(rows, rows)], data.y[rows], weights[rows] / weights[rows].sum()
            means = own @ shares
            own += means @ shares - means - means[:, None]
            variance, residuals = own.diagonal().mean() or 1.0, y - shares @ y
            penalty = PENALTY if y.ndim == 2 else _best_penalty(own / variance, residuals)
            own[np.diag_indices(len(rows))] += penalty * variance / weights[rows]
            dual = linalg.cho_solve(linalg.cho_factor(own, overwrite_a=True), residuals)
            return Affine(data.X[rows].T @ dual, shares @ y - means @ dual)

        return Fits(thread_map(fit_fold, data.fold_weights))


class NearestCentroid:
    """The cosine to each class's mean text (Rocchio). Like naive Bayes, it needs very few labels."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        lengths = squared_lengths(data.X)[:, None]

        def fit_fold(weights: Array) -> Affine:
            counted = data.y * weights[:, None]
            sums = data.X.T @ counted
            squares, products = squared_lengths(sums.T), data.X @ sums
            without_own = np.maximum(squares - 2 * counted * products + counted**2 * lengths, 0)
            cosines = (products - counted * lengths) / np.sqrt(without_own + 1e-9)
            return _as_shares(sums / np.sqrt(squares + 1e-9), np.zeros(len(squares)), cosines, data.y, weights)

        return Fits(thread_map(fit_fold, data.fold_weights))


class SelfTraining:
    """Labels every row, fits ridge to those labels, and repeats. It reads the two halves of a `TextSpace`.

    Each row is relabelled by the fit to the other rows, so that it cannot confirm its own mistake. A fold's held-out
    rows are unlabelled rows to it.
    """

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        data = data.at_most(MOST_SELF_TRAINING_ROWS)
        points = np.vstack([data.X, dense(data.unlabeled)])
        mean, half, n_labeled = points.mean(axis=0), points.shape[1] // 2, len(data.y)
        whitener = linalg.block_diag(*map(_whitener, np.hsplit(points - mean, 2), strict=True))
        basis = ((points - mean) @ whitener).astype(np.float32)
        leverage = np.vecdot(basis, basis)[:, None]
        starts = fit_ridge(data.X[:, half:], data.y, data.fold_weights, PENALTY)

        def fit_fold(fold: int) -> Affine:
            weights, train = data.fold_weights[fold], np.flatnonzero(data.train[fold])
            counts, scores = weights @ data.y, starts[fold].predict(points[:, half:]).astype(np.float32)
            scores /= _spread(scores)
            for _ in range(N_ROUNDS):
                labels = _balance(scores, counts)[0]
                labels[train] = LABEL_WEIGHT * weights[train, None] * data.y[train]
                shares = labels.mean(axis=0)
                labels -= shares
                coef = basis.T @ labels
                scores = basis @ coef - leverage * labels
                scale, bias = _spread(scores), shares / _spread(labels)
                scores = scores / scale + bias
            offsets = _balance(scores, counts)[1]
            matrix = whitener @ coef / scale
            return _as_shares(matrix, bias + offsets - mean @ matrix, scores[:n_labeled] + offsets, data.y, weights)

        return Fits(thread_map(fit_fold, range(len(data.train))))


def _balance(scores: Array, counts: Array) -> tuple[Array, Array]:
    """Probabilities drawn towards the labels' proportions by Sinkhorn's scaling, and the offsets that do it.

    People often label as many of each class, however common it is. So the more the scores disagree with those
    proportions, by Pearson's chi-squared, the less they are drawn.
    """
    seen = counts > 0
    prior = (counts + 2) * seen / (counts + 2)[seen].sum()
    chances = softmax(SHARPNESS * scores.astype(np.float64)) + 1e-12
    expected = counts.sum() * (chances.mean(axis=0) + 1e-3)
    disagreement = np.sum((counts - expected) ** 2 / expected) / (len(counts) - 1)
    strength, factors = max(LEAST_BALANCING, 1 - DOUBT * disagreement), np.ones(len(counts))
    for _ in range(N_BALANCING_STEPS):
        factors = (prior * len(chances) / (chances.T @ (1 / (chances @ factors)))) ** strength
    chances *= factors / (chances @ factors)[:, None]
    return chances.astype(np.float32), np.log(np.where(seen, factors, factors[seen].min())) / SHARPNESS


def _whitener(centred: Array) -> Array:
    """A matrix W such that the points times W, times their own transpose, is ridge's hat matrix."""
    variances, axes = linalg.eigh(centred.T @ centred, driver="evd")
    return axes / np.sqrt(np.abs(variances) + SMOOTHING * variances.sum() + 1e-12)


def _spread(scores: Array) -> float:
    return float(np.sqrt(scores.var(axis=0).sum())) or 1.0


def _as_shares(matrix: Array, shift: Array, left_out: Array, y: Array, weights: Array) -> Affine:
    """Linear scores as shares that sum to 1, at the scale that best fits the labelled rows' `left_out` scores."""
    left_out = left_out - left_out.mean(axis=1, keepdims=True)
    size = weights @ np.vecdot(left_out, left_out) or 1.0
    scale = max(weights @ np.vecdot(left_out, y) / size, 0.1 * np.sqrt(weights.sum() / size / y.shape[1]))
    return Affine(
        scale * (matrix - matrix.mean(axis=1, keepdims=True)), scale * (shift - shift.mean()) + 1 / len(shift)
    )


def _best_penalty(kernel: Array, residuals: Array) -> float:
    """From a centred kernel. The leave-one-out errors take the refitting of the mean into account."""
    step = -(-len(kernel) // MOST_TUNING_ROWS)
    kernel, residuals = kernel[::step, ::step], residuals[::step]
    kernel = kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()
    values, vectors = linalg.eigh(kernel, driver="evd")
    inverses = 1 / (np.abs(values)[:, None] + PENALTIES)
    errors = vectors @ (inverses * ((residuals - residuals.mean()) @ vectors)[:, None])
    errors /= np.maximum(vectors**2 @ inverses - 1 / (len(kernel) * PENALTIES), 1e-12)
    losses = np.mean(errors**2, axis=0) + 1e-300
    support = (losses.min() / losses) ** (len(kernel) / 2)  # the lowest alone is largely luck
    return float(np.exp(np.average(np.log(PENALTIES), weights=support)))


def _fit_by_gradients(data: Dataset) -> Fits:
    def fit_fold(weights: Array) -> Affine:
        ridge = linear_model.Ridge(2.0, solver="sparse_cg", tol=1e-3).fit(data.X, data.y, weights)
        return Affine(ridge.coef_, float(ridge.intercept_))

    return Fits(thread_map(fit_fold, data.fold_weights))
