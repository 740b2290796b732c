from itertools import combinations

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics.pairwise import rbf_kernel

from ssl_core.classification.s3vm import S3VM
from ssl_core.loop import drive
from ssl_core.models.linear import fit_svm


def objective(points, labels, cost):
    machine = fit_svm(points, labels, 2, cost)
    slack = np.maximum(1 - (2 * labels - 1) * machine.margins(points)[:, 1], 0)
    return machine.coef[:, 1] @ machine.coef[:, 1] / 2 + cost * slack @ slack


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("seed", range(3))
def test_annealing_finds_the_best_of_all_balanced_labellings_of_ten_rows(kernel, seed):
    truth = np.arange(14) % 2
    X = np.random.default_rng(seed).normal(size=(14, 2)) + 2.5 * truth[:, None]
    problem = S3VM(kernel, unlabeled_weight=1.0).make_problem(X, np.where(np.arange(14) < 4, truth, np.nan))
    found = drive(problem.method, problem.geometry, problem.start()).labels
    choices = combinations(range(10), int(found[4:].sum()))
    labellings = [np.append(truth[:4], np.isin(range(10), ones)) for ones in choices]
    cost = problem.method.C / problem.geometry.spread
    best = min(labellings, key=lambda labels: objective(problem.geometry.points, labels, cost))
    assert len(labellings) > 100
    np.testing.assert_array_equal(found, best)


def test_unlabeled_rows_turn_the_boundary_into_the_gap():
    rng, truth = np.random.default_rng(0), np.arange(300) % 2
    X = np.column_stack([rng.normal(4 * truth, 0.3), rng.normal(size=300)])
    X[:2, 1] = -0.8, 0.8
    y = np.where(np.arange(300) < 2, truth, np.nan)
    assert S3VM("linear").fit(X[:2], y[:2]).score(X, truth) < 0.9
    assert S3VM("linear").fit(X, y).score(X, truth) == 1


def test_the_rbf_kernel_parts_circles():
    X, truth = make_circles(400, noise=0.05, factor=0.3, random_state=0)
    assert S3VM().fit(X, np.where(np.arange(400) < 16, truth, np.nan)).score(X, truth) > 0.97


def test_landmark_features_reproduce_the_kernel():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4))
    geometry = S3VM(gamma=0.3).make_problem(X, np.arange(60) % 2).geometry
    X, features = geometry.steps[0].apply(X), geometry.points
    np.testing.assert_allclose(features @ features.T, rbf_kernel(X, gamma=0.3), atol=1e-4)
