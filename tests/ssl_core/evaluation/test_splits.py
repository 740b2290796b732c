import numpy as np
import pytest
from assessed import first_labels, measurements, species

from ssl_core import InputError
from ssl_core.evaluation.splits import split_by_ratio


def test_an_experiment_holds_out_a_quarter_and_hides_all_but_a_share_of_the_rest():
    X, y = measurements(230)
    split = split_by_ratio(X, first_labels(y, 200), "regression", 0.2, seed=0)
    assert [len(rows) for rows in (split.test, split.given, split.hidden)] == [50, 30, 120]
    assert sorted([*split.test, *split.given, *split.hidden]) == list(range(200))
    assert split.y_train.dropna().equals(y[split.given])


def test_a_larger_ratio_keeps_the_test_rows_and_adds_labels():
    small, large = (split_by_ratio(*measurements(), "regression", ratio, seed=3) for ratio in (0.1, 0.3))
    assert np.array_equal(small.test, large.test)
    assert set(small.given) < set(large.given)


def test_classes_keep_their_shares_and_a_rare_one_keeps_a_label():
    X, y = species(400)
    y[7] = "dodo"
    split = split_by_ratio(X, y, "classification", 0.2, seed=0)
    assert 7 in split.given
    assert (y[split.given].value_counts() - 0.2 * y[split.train].value_counts()).abs().max() <= 1


def test_the_test_rows_are_whole_groups_or_the_latest():
    X, y = measurements(200)
    groups = np.arange(200) % 20
    split = split_by_ratio(X, y, "regression", 0.5, 0, groups=groups)
    assert not np.isin(groups[split.test], groups[split.train]).any()
    assert split_by_ratio(X, y, "regression", 0.5, 0, times=-np.arange(200)).test.tolist() == list(range(50))


def test_folds_test_every_row_once():
    tests = [split_by_ratio(*measurements(60), "regression", 0.5, 0, fold=(number, 3)).test for number in range(3)]
    assert sorted(np.concatenate(tests)) == list(range(60))


@pytest.mark.parametrize(("n_given", "ratio", "fix"), [(4, None, "more rows"), (100, 0.01, "Raise the ratio")])
def test_too_few_labels_are_refused(n_given, ratio, fix):
    X, y = measurements(100)
    with pytest.raises(InputError, match=f"Too few labels.*{fix}"):
        split_by_ratio(X, first_labels(y, n_given), "regression", ratio, 0)
