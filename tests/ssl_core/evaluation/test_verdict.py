import numpy as np
import pytest
from assessed import trial_of
from scipy import stats
from scipy.special import softmax

from ssl_core.evaluation.verdict import gain_over, judge


def noisy_trial(method_noise, twin_noise, n=200, seed=0, **options):
    truth, first, second = np.random.default_rng(seed).normal(size=(3, n))
    return trial_of(truth, truth + method_noise * first, truth + twin_noise * second, **options)


@pytest.mark.parametrize(("noise", "outcome"), [(0.5, "helped"), (1.0, "no clear difference"), (2.0, "hurt")])
def test_the_outcome_follows_the_errors(noise, outcome):
    verdict = judge(noisy_trial(noise, 1.0))
    assert verdict.outcome == outcome
    assert verdict.gain.lower < verdict.gain.value < verdict.gain.upper
    assert verdict.gain.value == pytest.approx(1 - noise, abs=0.15 * noise)


def test_the_interval_is_the_paired_t_interval_as_a_share_of_the_twins_rmse():
    trial = noisy_trial(0.8, 1.0, n=40)
    twin, method = (trial.rivals["labels_only"] - trial.truth) ** 2, (trial.method - trial.truth) ** 2
    ends = np.array(stats.ttest_rel(twin, method).confidence_interval(0.9))
    assert gain_over(trial, "labels_only")[1:] == pytest.approx(1 - np.sqrt(1 - ends / twin.mean()))


def test_equal_methods_are_seldom_told_apart():
    outcomes = [judge(noisy_trial(1, 1, n=30, seed=seed)).outcome for seed in range(1000)]
    assert 0.03 < outcomes.count("helped") / 1000 < 0.065


def test_copies_of_rows_add_no_evidence():
    trial = noisy_trial(0.9, 1.0, n=20)
    copies = trial_of(
        *(np.repeat(part, 30) for part in (trial.truth, trial.method, trial.rivals["labels_only"], trial.units))
    )
    assert gain_over(copies, "labels_only") == pytest.approx(gain_over(trial, "labels_only"))


def test_a_gain_that_varies_with_the_training_labels_is_not_clear():
    assert judge(noisy_trial(0.5, 1.0, training_variance=1.0)).outcome == "no clear difference"


def test_a_sure_but_tiny_gain_is_no_clear_difference():
    verdict = judge(trial_of(np.zeros(50), np.full(50, 0.999), np.ones(50)))
    assert verdict.gain.lower > 0
    assert verdict.outcome == "no clear difference"


def test_a_model_that_loses_to_a_blind_guess_was_not_helped():
    assert judge(noisy_trial(2, 4, guess=np.zeros(200))).outcome == "no clear difference"


def test_two_faultless_models_are_tied():
    classes = np.arange(20) % 2
    for truth, answers in [(classes, np.eye(2)[classes]), (np.zeros(20), np.zeros(20))]:
        verdict = judge(trial_of(truth, answers, answers))
        assert (verdict.outcome, verdict.gain.value) == ("no clear difference", 0)
        assert np.isfinite([verdict.gain.lower, verdict.gain.upper]).all()


def test_classes_are_judged_by_their_probabilities_and_not_by_their_boldness():
    rng = np.random.default_rng(0)
    truth = np.arange(60) % 2
    clear, vague = (softmax(np.eye(2)[truth] * lead + rng.normal(size=(60, 2)), axis=1) for lead in (5, 2))
    even = np.full((60, 2), 0.5)
    assert judge(trial_of(truth, clear, vague, guess=even)).outcome == "helped"
    assert judge(trial_of(truth, vague, softmax(np.log(vague) / 4, axis=1), guess=even)).outcome != "helped"
