import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern

from ssl_core.models.gaussian_process import GaussianProcess, Observations

processes = st.builds(GaussianProcess, st.sampled_from([1, 3, 5]), st.integers(0, 2), st.floats(0.5, 2.2))


@given(processes, st.integers(1, 4), st.integers(0, 1000))
def test_the_loss_its_gradient_and_the_posterior_are_those_of_the_covariance(process, n_features, seed):
    random = np.random.default_rng(seed)
    X, y, groups = random.normal(size=(12, n_features)), random.normal(size=12), np.arange(12) // 3
    data = Observations(X, y, random.uniform(0.5, 2, 12), groups)
    vector, direction = random.normal(0, 0.4, (2, 5 + n_features * (2 + process.n_projections)))
    value, gradient = process.loss(vector, data)

    found = process.hyperparameters(vector)
    z, phi = np.hstack([X * found.relevances, X @ found.projections]), X * found.slopes
    signal = found.amplitude**2 * Matern(nu=process.order / 2)(z) + phi @ phi.T + 1
    covariance = signal + found.group_effect**2 * (groups == groups[:, None]) + np.diag(found.noise**2 / data.weights)
    density = multivariate_normal(cov=covariance).logpdf(y)
    assert value == pytest.approx(vector @ vector / 2 - density - 6 * np.log(2 * np.pi), rel=1e-4)
    ahead, behind = (process.loss(vector + step * direction, data)[0] for step in (1e-3, -1e-3))
    assert gradient @ direction == pytest.approx((ahead - behind) / 2e-3, rel=1e-3, abs=5e-3)
    mean = signal @ np.linalg.solve(covariance, y)
    np.testing.assert_allclose(process.condition(vector, data).predict(X), mean, atol=1e-4)
