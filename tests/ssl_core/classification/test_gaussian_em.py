import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from ssl_core.classification import gaussian_em
from ssl_core.classification.gaussian_em import GaussianEMClassifier
from ssl_core.models.mixture import Shrinkage, fit_gaussians
from ssl_core.preprocessing.decomposition import ProjectedGeometry, Projection
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling

COVARIANCES = ["full", "tied", "diag"]


def unscaled(n_features):
    return Projection(Scaling(np.zeros(n_features), np.ones(n_features)))


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_a_step_worked_out_on_paper(monkeypatch, covariance):
    """L gives N(0, 1) and N(4, 1), so the row at 2 is split evenly. With λ = ½ it adds ¼ of a row to each class.

    Then n = 9/4, μ = (−1 + 1 + 2/4)/n = 2/9, and σ² = (1 + 1 + 4/4)/n − μ² = 104/81. The other class mirrors it.
    """
    monkeypatch.setattr(gaussian_em, "SHRINKAGE_PER_FEATURE", 0)
    X, y = np.array([[-1.0], [1], [3], [5], [2]]), np.array([0, 0, 1, 1, np.nan])
    geometry = ProjectedGeometry.of(X, Features.numbers("x"), unscaled(1))
    method = GaussianEMClassifier(covariance, unlabeled_weight=0.5, shrinkage=1e-12)
    state, first = method.step(geometry, method.start(geometry, y))
    np.testing.assert_allclose(first.predict(np.array([[1.0]]))[0, 0], 1 / (1 + np.exp(-4)))
    np.testing.assert_allclose(state.arrays["memberships"][4], [0.5, 0.5])
    second = method.finish(geometry, state).model.mixture
    np.testing.assert_allclose(second.priors, [0.5, 0.5])
    np.testing.assert_allclose(second.means.ravel(), [2 / 9, 4 - 2 / 9])
    np.testing.assert_allclose(second.covariances.ravel(), [104 / 81] * 2)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_densities_match_scipy(covariance):
    rng = np.random.default_rng(0)
    X, memberships = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 3)), rng.dirichlet([1, 1], 50)
    mixture = fit_gaussians(X, memberships, covariance, Shrinkage(0, 1))
    priors, own = memberships.mean(axis=0), [np.cov(X.T, aweights=weights, ddof=0) for weights in memberships.T]
    matrices = {"full": own, "tied": [np.average(own, 0, priors)] * 2, "diag": [matrix * np.eye(3) for matrix in own]}
    for k, matrix in enumerate(matrices[covariance]):
        density = multivariate_normal(np.average(X, 0, memberships[:, k]), matrix)
        np.testing.assert_allclose(mixture.log_joint(X)[:, k], np.log(priors[k]) + density.logpdf(X))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from(COVARIANCES), st.integers(1, 4), st.floats(0.01, 1))
def test_the_penalised_likelihood_never_falls(seed, covariance, n_components, weight):
    X = np.random.default_rng(seed).normal(size=(80, 3)) + np.arange(80)[:, None] % 3
    y = np.where(np.arange(80) < 9, np.arange(80) % 3, np.nan)
    problem = GaussianEMClassifier(covariance, n_components, weight, max_iter=10, tol=0).make_problem(X, y)
    state, likelihoods = problem.start(), []
    while not state.stop_reason:
        state = problem.method.step(problem.geometry, state)[0]
        likelihoods.append(state.metrics["log_likelihood"])
    assert np.diff(likelihoods).min() > -1e-8
    assert likelihoods[-1] > likelihoods[0]


def test_two_components_a_class_learn_a_checkerboard():
    corners = np.resize([[0, 0], [0, 6], [6, 6], [6, 0]], (200, 2))
    X, truth = corners + np.random.default_rng(0).normal(size=(200, 2)), np.arange(200) % 2
    y = np.where(np.arange(200) < 12, truth, np.nan)
    assert GaussianEMClassifier("tied", n_components=2).fit(X, y).score(X, truth) > 0.97
    assert GaussianEMClassifier("tied").fit(X, y).score(X, truth) < 0.8


def test_classes_that_differ_in_spread_alone_get_a_covariance_each():
    truth = np.arange(600) % 2
    X = np.random.default_rng(0).normal(size=(600, 8)) * (1 + 2 * truth[:, None])
    assert GaussianEMClassifier().fit(X, np.where(np.arange(600) < 40, truth, np.nan)).score(X, truth) > 0.95
