import numpy as np
import pytest
from projects import N_ROWS, assays

from ssl_core import FewLabelClassifier, FewLabelRegressor
from ssl_core.evaluation.measurement import Protocol, further_scores, measure, task_of_metric
from ssl_core.evaluation.splits import split_by_ratio


def test_a_method_on_labels_only_ties_with_its_twin():
    table = assays(n_given=N_ROWS)
    table["dose"] = table["dose"].mask(table.index % 3 == 0)  # the unlabelled rows move the median that fills these
    split = split_by_ratio(table.drop(columns="y"), table["y"], "regression", 0.2, 0, None, None)
    figures = measure(FewLabelRegressor("forest"), split).metrics
    assert figures["error"] == figures["labels_only_error"] > 0


@pytest.mark.parametrize(
    ("protocol", "ratio", "counts"),
    [("k-fold", 0.5, (40, 40, 20)), ("transductive-k-fold", 0.5, (40, 60, 20)), ("inverted-k-fold", 1, (20, 80, 80))],
)
def test_a_protocol_scores_rows_whose_labels_it_never_shows(protocol, ratio, counts):
    table = assays(n_given=100)
    split = split_by_ratio(table.drop(columns="y"), table["y"], "regression", ratio, 0, fold=(1, 5))
    split = Protocol(protocol).arrange(split)
    assert not np.isin(split.test, split.given).any()
    measured = measure(FewLabelRegressor("graph"), split)
    assert (measured.metrics["n_labeled"], measured.metrics["n_unlabeled"], len(measured.truth)) == counts
    assert measured.metrics["r2"] > 0.5


def test_a_scorer_of_scikit_learn_scores_stored_answers():
    probabilities = np.array([[0.9, 0.1], [0.4, 0.6], [0.45, 0.55], [0.2, 0.8]])
    assert further_scores(np.array([0.0, 0, 1, 1]), probabilities, ["roc_auc"]) == {"roc_auc": 0.75}
    assert further_scores(np.zeros(3), np.array([1.0, -2, 7]), ["max_error"]) == {"max_error": 7}
    assert [task_of_metric(name) for name in ("max_error", "roc_auc")] == ["regression", "classification"]


@pytest.mark.parametrize("seed", range(6))
def test_stored_answers_number_the_classes_in_sorted_order_whichever_comes_first(seed):
    table = assays(n_given=N_ROWS)
    y = (table["y"] > 6).astype(int)
    split = split_by_ratio(table.drop(columns="y"), y, "classification", 0.5, seed)
    measured = measure(FewLabelClassifier("gaussian_em"), split)
    assert measured.truth.tolist() == y.iloc[split.test].tolist()
    assert np.mean(measured.answers.argmax(axis=1) == measured.truth) > 0.7
