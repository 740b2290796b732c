"""What the weights rest on: a member's held-out answers and pseudo-labels never see the labels that judge them."""

from dataclasses import replace

import numpy as np
import pytest

from ssl_core.preprocessing.features import Features
from ssl_core.regression.committee import process
from ssl_core.regression.committee.boosting import Boosting
from ssl_core.regression.committee.lesson import Syllabus
from ssl_core.regression.committee.model_trees import ModelTrees
from ssl_core.regression.committee.network import Network
from ssl_core.regression.committee.process import Process
from ssl_core.regression.committee.views import linear_views
from ssl_core.regression.committee.warping import Warped

X, NEW = np.random.default_rng(0).uniform(-1, 1, (2, 80, 4))
NOISE = np.random.default_rng(1).normal(size=80)
MEMBERS = {"process": Process(3, "scaled", n_mixtures=1), "boosting": Boosting(), "model trees": ModelTrees()}


def taught(y):
    return Syllabus.of(X, y).lesson(linear_views(X, Features.numbers("abcd")), seed=0)


def rmse(answers, truth):
    return np.sqrt(np.mean((answers - truth) ** 2))


@pytest.mark.parametrize("name", MEMBERS)
def test_a_folds_answers_owe_nothing_to_its_labels(name):
    lesson = taught(X[:, 0] + 0.1 * NOISE)
    changed = replace(lesson, y=np.where(lesson.folds == 0, -lesson.y, lesson.y))
    before, after = (MEMBERS[name].fit(each).by_fold(NEW) for each in (lesson, changed))
    np.testing.assert_allclose(after[0], before[0], atol=1e-6)
    assert rmse(after[1], before[1]) > 0.05


@pytest.mark.parametrize("member", [*MEMBERS.values(), Network(), Warped(Boosting())], ids=lambda m: type(m).__name__)
def test_held_out_answers_find_a_signal_and_find_none_in_noise(member):
    lesson, noise = taught(2 * X[:, 0] + X[:, 1] ** 2 + 0.05 * NOISE), taught(NOISE)
    fit = member.fit(lesson)
    assert rmse(fit.held_out, lesson.y) < 0.35
    assert rmse(member.fit(noise).held_out, noise.y) > 0.95
    np.testing.assert_array_equal(member.fit(lesson, fit.tuned).model.predict(NEW), fit.model.predict(NEW))


def test_a_process_with_more_labels_than_anchors_still_answers_for_every_row(monkeypatch):
    monkeypatch.setattr(process, "MOST_ANCHORS", 30)
    lesson = taught(np.sin(2 * X[:, 0]))
    fit = Process(5, "scaled").fit(lesson)
    assert {len(posterior.anchors) for posterior in fit.model.posteriors} == {30}
    assert np.abs(fit.held_out - lesson.y).max() < 0.2


def test_warping_helps_with_a_skewed_target_and_keeps_its_mean():
    lesson, member = taught(np.exp(2 * X[:, 0] + X[:, 1] + 0.1 * NOISE)), Process(1, "scaled")
    plain, warped = member.fit(lesson).held_out, Warped(member).fit(lesson).held_out
    assert rmse(warped, lesson.y) < 0.95 * rmse(plain, lesson.y)
    assert warped.mean() == pytest.approx(0, abs=0.05)


def test_a_student_follows_its_pseudo_labels_where_no_label_is():
    lesson, far = taught(X[:, 0] + 0.05 * NOISE), NEW + np.array([0, 0, 0, 4])
    student = Network().fit(replace(lesson, unlabeled=far, pseudo_labels=np.full((5, len(far)), 3.0)))
    assert student.model.predict(far).mean() == pytest.approx(3, abs=0.3)
    assert rmse(student.held_out, lesson.y) < 0.3
