import numpy as np
import pytest
from scipy import sparse
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge

from ssl_core.models.kernels import Kernel, fit_kernel_ridge, fit_ridge

POINTS = np.random.default_rng(0).normal(size=(30, 4))
TARGETS = np.eye(3)[np.arange(30) % 3]
SUBSETS = np.arange(30) % 5 != np.arange(6)[:, None]


@pytest.mark.parametrize("order", [1, 3, 5, None])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_kernels_are_scikit_learns(order, form):
    kernel, expected = Kernel(form(POINTS[:9]), np.sqrt(order or 0.5), order), Matern(nu=(order or np.inf) / 2)
    np.testing.assert_allclose(kernel.apply(form(POINTS[9:])), expected(POINTS[9:], POINTS[:9]))


def test_each_subset_gets_the_ridge_of_its_own_rows():
    every_weight = SUBSETS * np.linspace(0.5, 2, 30)
    for weights, head in zip(every_weight, fit_ridge(POINTS, TARGETS, every_weight, 0.7), strict=True):
        expected = Ridge(0.7).fit(POINTS, TARGETS, weights).predict(POINTS)
        np.testing.assert_allclose(head.predict(POINTS), expected, atol=1e-10)


def test_held_out_landmarks_leave_the_gaussian_process_exact():
    kernel, covariance = Kernel(POINTS, np.sqrt(3) / 2, 3), Matern(2.0, nu=1.5)(POINTS) + 1e5
    for subset, head in zip(SUBSETS, fit_kernel_ridge(kernel, POINTS, TARGETS, SUBSETS * 1.0, 0.1), strict=True):
        known = covariance[np.ix_(subset, subset)] + 0.1 * np.eye(subset.sum())
        expected = covariance[:, subset] @ np.linalg.solve(known, TARGETS[subset])
        np.testing.assert_allclose(head.predict(kernel.apply(POINTS)), expected, atol=1e-4)
