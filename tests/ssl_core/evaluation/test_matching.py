import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssl_core import FewLabelRegressor

ROWS = np.arange(600)


def problem_of(X, labeled, y=None):
    y = np.random.default_rng(1).normal(size=len(X)) if y is None else y
    estimator = FewLabelRegressor("svr")
    return estimator, estimator.make_problem(
        pd.DataFrame(X).rename(columns=str), np.where(labeled, y, np.nan), will_validate=True
    )


def folds_of(X, labeled, y=None):
    problem = problem_of(X, labeled, y)[1]
    return problem.geometry.folds.split(problem.geometry.X, problem.target.values, stratify=False)


def share_with_a_relative_in_training(folds, groups):
    return np.mean(np.concatenate([np.isin(groups[fold.held_out], groups[fold.train]) for fold in folds]))


def scans(each, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(600, 8))[ROWS // each] + rng.normal(0, 0.03, (600, 8))


@settings(max_examples=25)
@given(seed=st.integers(0, 9999), n_labels=st.integers(10, 300), n_columns=st.integers(1, 40), rounded=st.booleans())
def test_labels_that_were_taken_at_random_get_random_folds(seed, n_labels, n_columns, rounded):
    X = np.random.default_rng(seed).standard_t(3, (600, n_columns))
    assert problem_of(X.round() if rounded else X, n_labels > ROWS)[1].geometry.folds.is_random


@pytest.mark.parametrize("each", [2, 5])
def test_scans_of_one_sample_stay_together_when_the_blank_rows_are_other_samples(each):
    assert share_with_a_relative_in_training(folds_of(scans(each), ROWS < 200), ROWS // each) < 0.05


def test_scans_of_one_sample_are_kept_apart_when_the_blank_rows_are_scans_of_the_same():
    labeled = ROWS % 5 < 2
    assert share_with_a_relative_in_training(folds_of(scans(5), labeled), (ROWS // 5)[labeled]) == 1


def test_a_mixture_of_both_is_matched():
    labeled = (ROWS < 400) & (ROWS % 6 < 3)
    assert 0.25 < share_with_a_relative_in_training(folds_of(scans(6), labeled), (ROWS // 6)[labeled]) < 0.7


def test_patients_are_found_by_the_columns_that_give_them_away():
    rng, patient = np.random.default_rng(0), ROWS // 15
    X = pd.DataFrame(rng.normal(size=(600, 10))).assign(age=40 + patient // 2 + 3 * (patient > 19), sex=patient % 2)
    labeled = np.isin(patient, rng.permutation(40)[:20])
    assert share_with_a_relative_in_training(folds_of(X, labeled), patient[labeled]) < 0.05


def test_a_samples_name_groups_the_rows_and_is_no_feature():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3))).assign(sample=[f"S{row // 4}" for row in ROWS])
    estimator, problem = problem_of(X, ROWS < 160)
    assert "sample" not in estimator.features_.sources
    assert "'sample'" in problem.geometry.folds.reason
    assert share_with_a_relative_in_training(folds_of(X, ROWS < 160), ROWS // 4) == 0


def test_copies_stay_together_unless_the_blank_rows_are_copies_too():
    X = np.random.default_rng(0).normal(size=(600, 3))
    few = np.where((ROWS < 10)[:, None], X[ROWS // 2], X)
    assert share_with_a_relative_in_training(folds_of(few, ROWS < 100), np.where(ROWS < 10, ROWS // 2, ROWS)) == 0
    assert share_with_a_relative_in_training(folds_of(X[ROWS % 40], ROWS < 120), ROWS % 40) > 0.9


@pytest.mark.parametrize("order", [ROWS + 1, pd.Timestamp("2025-01-01") + pd.to_timedelta(ROWS, "D")])
def test_a_drift_is_validated_forward_and_the_farther_the_more_rows_follow(order):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"x": rng.normal(size=600), "batch": order}), ROWS / 50 + rng.normal(size=600)

    def mean_lead(n_labels):
        folds = folds_of(X, n_labels > ROWS, y)
        assert all(fold.train.max() < fold.held_out.min() for fold in folds)
        return np.mean(np.concatenate([fold.held_out - fold.train.max() for fold in folds])) / n_labels

    assert mean_lead(200) > 0.25 > 0.12 > mean_lead(560)


@pytest.mark.parametrize("arrange", [np.sort, np.asarray])
def test_a_row_number_stays_out_if_nothing_drifts_or_the_labels_were_sorted(arrange):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=600), "run": ROWS + 1})
    estimator, problem = problem_of(X, ROWS < 100, arrange(rng.normal(size=600)))
    assert (estimator.features_.sources, problem.geometry.folds.is_random) == (("x",), True)
