import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern

from ssl_core.regression.committee.kernel import Kernel

kernels = st.builds(Kernel, st.sampled_from([1, 3, 5]), st.integers(1, 4), st.integers(0, 2), st.floats(0.5, 2.2))


@pytest.mark.parametrize("order", [1, 3, 5])
def test_the_correlation_is_scikit_learns(order):
    left, right = np.random.default_rng(0).normal(size=(2, 9, 3))
    np.testing.assert_allclose(Kernel(order, 3, 0, 1.0).matern(left, right), Matern(nu=order / 2)(left, right))


@given(kernels, st.integers(0, 1000))
def test_the_loss_is_the_posterior_density_and_the_gradient_is_its_slope(kernel, seed):
    random = np.random.default_rng(seed)
    rows, y = random.normal(size=(12, kernel.n_features)), random.normal(size=12)
    vector, direction = random.normal(0, 0.4, (2, kernel.size))
    value, gradient = kernel.loss(vector, rows, y)

    settings = kernel.settings(vector)
    density = multivariate_normal(cov=kernel.covariance(settings, *settings.embed(rows))).logpdf(y)
    assert value == pytest.approx(vector @ vector / 2 - density - 6 * np.log(2 * np.pi))
    ahead, behind = (kernel.loss(vector + step * direction, rows, y)[0] for step in (1e-3, -1e-3))
    assert gradient @ direction == pytest.approx((ahead - behind) / 2e-3, rel=1e-3, abs=5e-3)
