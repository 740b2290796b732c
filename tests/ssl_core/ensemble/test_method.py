"""What the committee promises for either task."""

import numpy as np
import pytest

from ssl_core import AutoClassifier, AutoRegressor
from ssl_core.evaluation.folds import FoldMaker
from ssl_core.loop import drive


def run(model, X, y, **options):
    """The final model, and its held-out answers with their rows."""
    problem = model.make_problem(X, y, **options)
    state = drive(model, problem.geometry, problem.start())
    held_out = model.held_out(problem.geometry, state)
    return model.finalize(problem, state), held_out, np.concatenate([fold.held_out for fold in held_out.folds])


def blank(truth, n_labels):
    return np.where(np.arange(len(truth)) < n_labels, truth, np.nan)


def test_labels_that_are_noise_cannot_be_guessed_when_held_out():
    """A leak, through copies or a student's teachers, would show as an error far under a half."""
    X, truth = np.random.default_rng(0).normal(size=(400, 8)), np.arange(400) % 2
    X[100:200] = X[:100]
    _, held_out, rows = run(AutoClassifier(max_iter=2), X, blank(truth, 200))
    assert np.bincount(rows).tolist() == [3] * 200
    for answers in (held_out.answers, held_out.labels_only, *held_out.members.values()):
        assert np.mean(answers.argmax(axis=1) != truth[rows]) > 0.3
    assert held_out.answers.max(axis=1).mean() < 0.62


def test_replicates_neither_flatter_the_held_out_error_nor_mislead_the_tuning():
    random, sample = np.random.default_rng(0), np.repeat(np.arange(150), 4)
    samples = random.normal(size=(150, 5))
    X, truth = random.normal(samples[sample], 0.03), random.normal(samples[:, :2].sum(axis=1), 0.5)[sample]
    model, held_out, rows = run(AutoRegressor(), X, blank(truth, 200), folds=FoldMaker(sample))
    claimed, true = np.std(held_out.answers - truth[rows]), np.std((model.transduction_ - truth)[200:])
    assert true < 0.65
    assert claimed == pytest.approx(true, rel=0.25)
    assert not model.model_.uses_pseudo_labels


def test_folds_forward_in_time_favour_members_that_follow_a_trend():
    random, time = np.random.default_rng(0), np.arange(160.0)
    X = np.column_stack([time, random.normal(size=(160, 2))])
    truth = time / 20 + np.sin(X[:, 1]) + random.normal(0, 0.2, 160)
    model, _, rows = run(AutoRegressor(), X, blank(truth, 80), folds=FoldMaker(times=time))
    assert rows.min() > 10
    assert np.abs(model.transduction_ - truth)[-20:].mean() < 0.6


@pytest.mark.parametrize("cls", [AutoRegressor, AutoClassifier])
def test_labels_of_little_weight_have_little_say(cls):
    X = np.random.default_rng(0).normal(size=(200, 2))
    truth, wrong = (X[:, 0] > 0) * 1.0, np.arange(200) % 2 == 0
    model = cls().fit(X, blank(np.where(wrong, 1 - truth, truth), 80), sample_weight=np.where(wrong, 0.01, 1))
    assert np.abs(model.predict(X[80:]) - truth[80:]).mean() < 0.2


def test_a_rare_class_gets_calibrated_probabilities():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 3))
    chances = 1 / (1 + np.exp(4.5 - 2 * X[:, 0]))
    model = AutoClassifier(max_iter=1).fit(X, blank(random.random(1500) < chances, 320))
    found = model.predict_proba(X[320:])[:, 1]
    unlikely, likely = chances[320:] < 0.01, chances[320:] > 0.1
    assert found[unlikely].mean() < 0.015
    assert found[likely].mean() == pytest.approx(chances[320:][likely].mean(), abs=0.12)
