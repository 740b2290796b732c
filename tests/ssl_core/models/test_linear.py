import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from ssl_core.models.linear import fit_logistic, fit_svm, one_hot

WEIGHTS = np.random.default_rng(0).uniform(0.1, 2, 90)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("as_input", [np.asarray, sparse.csr_array])
def test_logistic_regression_matches_scikit_learn(n_classes, as_input):
    X, y = make_blobs(90, 3, centers=n_classes, cluster_std=5, random_state=0)
    ours = fit_logistic(as_input(X), one_hot(y, n_classes) * WEIGHTS[:, None], C=0.5, tol=1e-10)
    theirs = LogisticRegression(alpha=2, solver="newton-cg", tol=1e-10).fit(X, y, WEIGHTS)
    np.testing.assert_allclose(ours.predict(X), theirs.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_svm_matches_liblinear_with_a_free_bias(n_classes):
    X, y = make_blobs(90, 3, centers=n_classes, cluster_std=5, random_state=0)
    theirs = LinearSVC(intercept_scaling=100, tol=1e-10, dual=False).fit(X, y, WEIGHTS).decision_function(X)
    ours = fit_svm(X, y, n_classes, WEIGHTS, tol=1e-10).margins(X)
    np.testing.assert_allclose(ours[:, 1] if n_classes == 2 else ours, theirs, atol=1e-3)
