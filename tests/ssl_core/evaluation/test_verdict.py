import numpy as np
import pytest
from assessed import trial_of
from scipy import stats

from ssl_core.evaluation.verdict import gain_over, judge


def noisy_trial(method_noise, twin_noise, n=200, seed=0, **options):
    truth, first, second = np.random.default_rng(seed).normal(size=(3, n))
    return trial_of(truth, truth + method_noise * first, truth + twin_noise * second, **options)


@pytest.mark.parametrize(("noise", "outcome"), [(0.5, "helped"), (1.0, "no clear difference"), (2.0, "hurt")])
def test_the_outcome_follows_the_errors(noise, outcome):
    verdict = judge(noisy_trial(noise, 1.0), 0.0)
    assert verdict.outcome == outcome
    assert outcome in verdict.sentence
    assert verdict.lower < verdict.gain < verdict.upper
    assert verdict.gain == pytest.approx(1 - noise, abs=0.15 * noise)


def test_the_interval_is_the_paired_t_interval_as_a_share_of_the_twins_rmse():
    trial = noisy_trial(0.8, 1.0, n=40)
    twin, method = (trial.twin - trial.truth) ** 2, (trial.method - trial.truth) ** 2
    ends = np.array(stats.ttest_rel(twin, method).confidence_interval(0.9))
    assert gain_over(trial, trial.twin)[1:] == pytest.approx(1 - np.sqrt(1 - ends / twin.mean()))


def test_equal_methods_are_seldom_told_apart():
    outcomes = [judge(noisy_trial(1, 1, n=30, seed=seed), 0.0).outcome for seed in range(1000)]
    assert 0.03 < outcomes.count("helped") / 1000 < 0.065


def test_copies_of_rows_add_no_evidence():
    trial = noisy_trial(0.9, 1.0, n=20)
    copies = trial_of(*(np.repeat(part, 30) for part in (trial.truth, trial.method, trial.twin, trial.units)))
    assert gain_over(copies, copies.twin) == pytest.approx(gain_over(trial, trial.twin))


def test_a_gain_that_varies_with_the_training_labels_is_not_clear():
    assert judge(noisy_trial(0.5, 1.0), training_variance=1.0).outcome == "no clear difference"


def test_a_sure_but_tiny_gain_is_no_clear_difference():
    verdict = judge(trial_of(np.zeros(50), np.full(50, 0.999), np.ones(50)), 0.0)
    assert verdict.lower > 0
    assert verdict.outcome == "no clear difference"


def test_a_model_that_loses_to_a_blind_guess_was_not_helped():
    assert judge(noisy_trial(2, 4, guess=np.zeros(200)), 0.0).outcome == "no clear difference"


def test_two_faultless_models_are_tied():
    classes = np.arange(20) % 2
    for truth, answers in [(classes, np.eye(2)[classes]), (np.zeros(20), np.zeros(20))]:
        verdict = judge(trial_of(truth, answers, answers), 0.0)
        assert (verdict.outcome, verdict.gain) == ("no clear difference", 0)
        assert np.isfinite([verdict.lower, verdict.upper]).all()
