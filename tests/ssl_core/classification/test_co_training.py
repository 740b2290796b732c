import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from ssl_core import FewLabelClassifier, InputError
from tests.support.documents import documents


def test_each_view_may_have_its_own_classifier_even_without_probabilities():
    table, truth, y = documents(labels_per_class=8)
    model = FewLabelClassifier("co_training", {"estimator": [LogisticRegression(), LinearSVC()]}).fit(table, y)
    assert [type(view.estimator) for view in model.model_.models] == [LogisticRegression, LinearSVC]
    assert model.score(table, truth) > 0.85


def test_three_classifiers_are_too_many():
    table, _, y = documents()
    with pytest.raises(InputError, match="not 3"):
        FewLabelClassifier("co_training", {"estimator": [LinearSVC()] * 3}).fit(table, y)


@pytest.mark.parametrize(("proportions", "first_share"), [("prior", 0.75), ("equal", 0.5)])
def test_rows_join_in_the_chosen_proportions_and_are_never_relabeled(proportions, first_share):
    table, _, y = documents(labels_per_class=6)
    y[[5, 7, 9, 11]] = np.nan
    settings = {"proportions": proportions, "share": 0.3, "max_iter": 4}
    problem = FewLabelClassifier("co_training", settings).make_problem(table, y)
    state = problem.start()
    while state.stop_reason is None:
        before, state = state, problem.method.step(problem.geometry, state)[0]
        np.testing.assert_array_equal(state.labels[before.labeled], before.labels[before.labeled])
    joined = state.labels[state.joined > 0]
    assert len(joined) == pytest.approx(0.3 * 392, abs=4)
    assert np.mean(joined == 0) == pytest.approx(first_share, abs=0.04)
