import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.datasets import make_blobs

from ssl_core import FewLabelClassifier
from ssl_core.classification.balance import assign_balanced, balancing_offsets, plausible_shares, quotas, shrunk_priors
from ssl_core.models.linear import softmax


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 80), st.integers(2, 5))
def test_assignments_fill_the_quotas_and_come_near_the_best_total(n_rows, n_classes):
    rng = np.random.default_rng(n_rows)
    scores, priors = rng.normal(size=(n_rows, n_classes)), rng.dirichlet(np.full(n_classes, 3))
    labels, room = assign_balanced(scores, priors), quotas(priors, n_rows)
    np.testing.assert_array_equal(np.bincount(labels, minlength=n_classes), room)
    seats = np.repeat(scores, room, axis=1)
    shortfall = seats[linear_sum_assignment(seats, maximize=True)].sum() - scores[range(n_rows), labels].sum()
    assert shortfall < (1e-9 if n_classes == 2 else 2 + 0.02 * n_rows)


def test_offsets_give_the_priors():
    scores, priors = np.random.default_rng(0).normal(0, 3, (200, 3)), np.array([0.7, 0.2, 0.1])
    np.testing.assert_allclose(softmax(scores + balancing_offsets(scores, priors)).mean(axis=0), priors, rtol=2e-3)


def test_priors_are_evened_out_only_as_far_as_chance_explains():
    np.testing.assert_allclose(shrunk_priors(np.array([9, 11, 8, 12, 10])), 0.2)
    np.testing.assert_allclose(shrunk_priors(np.array([80, 5, 5, 5, 5])), [0.8] + [0.05] * 4, atol=0.01)
    np.testing.assert_allclose(shrunk_priors(np.array([6, 4])), [0.6, 0.4])


def test_shares_follow_the_priors_only_among_doubtful_rows():
    scores = np.column_stack([np.zeros(100), np.linspace(0, 0.1, 100) + np.repeat([-0.2, 0.1], [90, 10])])
    np.testing.assert_allclose(plausible_shares(scores, np.array([0.5, 0.5]), 1), [0.5, 0.5])
    np.testing.assert_allclose(plausible_shares(100 * scores, np.array([0.5, 0.5]), 1), [0.9, 0.1])


@pytest.mark.parametrize(
    "method", ["self_training", "gaussian_em", "entropy", "s3vm", "cluster_label", "graph", "graph_net"]
)
def test_five_labels_a_class_do_not_split_a_class_that_is_far_larger(method):
    X, truth = make_blobs([700, 60, 40], centers=6 * np.eye(3), shuffle=False, random_state=0)
    given_rows = np.add.outer([0, 700, 760], range(5))
    y = np.where(np.isin(range(800), given_rows), truth, np.nan)
    assert np.mean(FewLabelClassifier(method).fit(X, y).transduction_ == truth) > 0.97
