import numpy as np
import pytest

from ssl_core import FewLabelClassifier
from ssl_core.classification.co_em_svm import CoEMSVM, DecisionGaussians
from tests.support.documents import documents


def test_the_gaussian_model_against_a_case_worked_out_on_paper():
    """Class 0 has f = −3, −1, so μ = −2 and σ² = 1. Class 1 has f = 0, 4, so μ = 2 and σ² = 4.

    With priors ¾ and ¼, the odds of class 1 are ⅓ · ½ · exp((f + 2)²/2 − (f − 2)²/8):
    e^−2 / 6 at f = −2, e^1.5 / 6 at f = 0, and e^8 / 6 at f = 2.
    """
    model = DecisionGaussians.fit(np.array([[-3.0], [-1], [0], [4]]), np.array([0, 0, 1, 1]), np.array([0.75, 0.25]))
    assert model.means.tolist() == [[-2], [2]]
    assert model.variances.tolist() == [[1], [4]]
    posterior = model.posterior(np.array([[-2.0], [0], [2]]))
    np.testing.assert_allclose(posterior[:, 1] / posterior[:, 0], np.exp([-2, 1.5, 8]) / 6)
    assert posterior[1].tolist() == pytest.approx([0.5724, 0.4276], abs=1e-4)


def test_a_class_of_one_row_gets_the_floor_of_the_variance():
    model = DecisionGaussians.fit(np.array([[-1.0], [1], [3]]), np.array([0, 1, 1]), np.array([0.5, 0.5]))
    assert model.variances[0, 0] == pytest.approx(1e-3 * 8 / 3)


def test_u_is_labeled_in_the_proportions_of_l_and_its_weight_doubles():
    table, _, y = documents(404, labels_per_class=2)
    y[3], y[4] = np.nan, 0
    problem = FewLabelClassifier("co_em_svm", {"max_iter": 3, "unlabeled_weight": 1}).make_problem(table, y)
    state = problem.start()
    for weight in (0.25, 0.5, 1):
        state = problem.method.step(problem.geometry, state)[0]
        assert np.bincount(state.labels[~state.given].astype(int)).tolist() == [300, 100]
        assert state.metrics["unlabeled_weight"] == weight
        assert 0.9 * weight < state.scores[~state.given].max() <= weight
    assert state.stop_reason


def test_numeric_views_of_several_classes():
    rng = np.random.default_rng(0)
    truth = np.arange(800) % 4
    X = 0.5 * rng.normal(size=(4, 60))[truth] + rng.normal(size=(800, 60))
    y = np.where(np.arange(800) < 8, truth, np.nan)
    model = CoEMSVM(views=[range(30), range(30, 60)])
    twin_error = 1 - model.fit(X[:8], y[:8]).score(X, truth)
    assert 1 - model.fit(X, y).score(X, truth) < twin_error / 2
    for gaussians in model.gaussians_:
        assert gaussians.means.argmax(axis=1).tolist() == [0, 1, 2, 3]
