import numpy as np
import pandas as pd
import pytest
from assessed import first_labels, measurements, species
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_val_score

from ssl_core import FewLabelClassifier, FewLabelRegressor, InputError, LabeledKFold, labeled_scorer
from ssl_core.evaluation.folds import FoldMaker


def make_folds(X, classes, groups, times, seed):
    maker = FoldMaker(*(None if column is None else np.asarray(column) for column in (groups, times)))
    y = np.zeros(X.shape[0]) if classes is None else classes.astype(float)
    return maker.require_split(X, y, stratify=classes is not None, seed=seed)


@given(
    seed=st.integers(0, 999), form=st.sampled_from([np.asarray, pd.DataFrame, sparse.csr_array]), timed=st.booleans()
)
def test_duplicates_and_groups_never_straddle_a_fold(seed, form, timed):
    rng = np.random.default_rng(seed)
    originals = rng.integers(60, size=70)
    groups = np.where(rng.random(70) < 0.3, rng.integers(10, size=70), np.nan)
    X = form(rng.normal(size=(60, 2))[originals])
    for fold in make_folds(X, None, groups, rng.random(70) if timed else None, seed):
        assert not np.isin(originals[fold.held_out], originals[fold.train]).any()
        assert not np.isin(groups[fold.held_out], groups[fold.train]).any()


def test_replicates_of_a_few_conditions_stay_together():
    X = np.repeat(np.random.default_rng(0).normal(size=(12, 3)), 5, axis=0)
    for fold in make_folds(X, None, None, None, 0):
        assert not np.isin(X[fold.held_out, 0], X[fold.train, 0]).any()


def test_rows_that_are_equal_because_the_features_take_few_values_are_no_duplicates():
    X = np.arange(40.0)[:, None] % 2
    assert [len(fold.held_out) for fold in make_folds(X, None, None, None, 0)] == [8] * 5


@given(sizes=st.lists(st.integers(1, 12), min_size=1, max_size=4), seed=st.integers(0, 999))
def test_every_class_stays_in_training_and_is_spread_evenly(sizes, seed):
    classes = np.repeat(np.arange(len(sizes) + 1), [10, *sizes])
    folds = make_folds(np.arange(len(classes), dtype=float)[:, None], classes, None, None, seed)
    held_out = np.array([np.bincount(classes[fold.held_out], minlength=len(sizes) + 1) for fold in folds])
    assert all(set(classes[fold.train]) == set(classes) for fold in folds)
    assert np.ptp(held_out, axis=0).max() <= 1
    assert held_out.sum(axis=0).tolist() == [size * (size > 1) for size in [10, *sizes]]


def test_with_times_a_fold_trains_on_earlier_rows_only():
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(30, size=80), "D")
    folds = make_folds(measurements(80)[0], None, None, times, 0)
    assert len(folds) == 5
    assert all(times[fold.train].max() < times[fold.held_out].min() for fold in folds)


@pytest.mark.parametrize(
    ("groups", "times", "cause"),
    [(["a"] * 10, None, "other groups"), (None, [1] * 10, "other times"), (None, [*range(9), None], "no date")],
)
def test_labels_that_cannot_be_held_out_are_refused(groups, times, cause):
    with pytest.raises(InputError, match=cause):
        make_folds(measurements(10)[0], None, groups, times, 0)


def test_labeled_k_fold_holds_out_each_label_once_and_always_trains_on_the_blanks():
    X, y = measurements(50)
    folds = list(LabeledKFold(4).split(X, first_labels(y, 20)))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(20))
    assert all(sorted([*train, *test]) == list(range(50)) for train, test in folds)


def test_grid_search_finds_the_better_method_on_partly_labelled_data():
    X, y = measurements(120)
    scoring = labeled_scorer("neg_mean_absolute_error")
    search = GridSearchCV(FewLabelRegressor(), {"method": ["forest", "svr"]}, cv=LabeledKFold(3), scoring=scoring)
    assert search.fit(X, first_labels(y, 40)).best_params_ == {"method": "svr"}
    assert -0.7 < search.best_score_ < -0.2


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc_ovr", None])
def test_text_classes_are_scored_on_real_labels_under_any_splitter(scoring):
    X, y = species(120)
    model, partly = FewLabelClassifier("self_training", {"max_iter": 1}), y.where(y.index % 2 == 0)
    for cv in (LabeledKFold(2), [(np.arange(60), np.arange(60, 120))]):
        assert (
            cross_val_score(model, X, partly, cv=cv, scoring=labeled_scorer(scoring), error_score="raise").min() > 0.6
        )
