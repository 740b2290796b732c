import numpy as np
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge

from ssl_core.classification.committee.learners import Similarities, fit_kernel_ridge, fit_ridge

POINTS = np.random.default_rng(0).normal(size=(30, 4))
TARGETS = np.eye(3)[np.arange(30) % 3]
SUBSETS = np.arange(30) % 5 != np.arange(6)[:, None]


def test_each_subset_gets_the_ridge_of_its_own_rows():
    for subset, head in zip(SUBSETS, fit_ridge(POINTS, TARGETS, SUBSETS, 0.7), strict=True):
        expected = Ridge(0.7).fit(POINTS[subset], TARGETS[subset]).predict(POINTS)
        np.testing.assert_allclose(head.predict(POINTS), expected, atol=1e-10)


def test_held_out_landmarks_leave_the_gaussian_process_exact():
    kernel, covariance = Similarities(POINTS, rate=np.sqrt(3) / 2), Matern(2.0, nu=1.5)(POINTS) + 1e5
    for subset, head in zip(SUBSETS, fit_kernel_ridge(kernel, POINTS, TARGETS, SUBSETS, 0.1), strict=True):
        known = covariance[np.ix_(subset, subset)] + 0.1 * np.eye(subset.sum())
        expected = covariance[:, subset] @ np.linalg.solve(known, TARGETS[subset])
        np.testing.assert_allclose(head.predict(kernel.apply(POINTS)), expected, atol=1e-4)


def test_gradients_match_finite_differences():
    kernel, step = Similarities(POINTS, rate=1.3), np.array([0, 1e-6, 0, 0])
    slopes = (kernel.apply(POINTS[:7] + 0.1 + step) - kernel.apply(POINTS[:7] + 0.1 - step)) @ TARGETS / 2e-6
    np.testing.assert_allclose(kernel.gradients(POINTS[:7] + 0.1, TARGETS)[:, 1], slopes.T.ravel(), atol=1e-6)
