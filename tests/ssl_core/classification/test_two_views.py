"""What the methods for text and two views promise together."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ssl_core import FewLabelClassifier, InputError
from tests.support.documents import CHINESE, documents

TWO_VIEW_METHODS = ["co_training", "co_em_nb", "co_em_svm"]
TEXT_METHODS = ["em_nb", *TWO_VIEW_METHODS, "auto"]


def error(model, table, truth):
    return np.mean(model.predict(table) != truth)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", TEXT_METHODS)
def test_unlabeled_documents_halve_the_errors(name, n_classes):
    table, truth, y = documents(600, n_classes, labels_per_class=4)
    given = ~np.isnan(y)
    twin = FewLabelClassifier(name, column_types=dict.fromkeys(table, "text")).fit(table[given], y[given])
    assert error(FewLabelClassifier(name).fit(table, y), table, truth) < error(twin, table, truth) / 2


@pytest.mark.parametrize("name", TEXT_METHODS)
def test_chinese_and_empty_texts_stay_sparse(name):
    table, truth, y = documents(words=CHINESE, space="", labels_per_class=6)
    table.loc[[0, 50], "page"], table.loc[[50, 51], "links"] = "", None
    model = FewLabelClassifier(name).fit(table, y)
    assert sparse.issparse(model.encode(table))
    assert np.isfinite(model.label_distributions_).all()
    assert error(model, table, truth) < 0.1


@pytest.mark.parametrize("name", TEXT_METHODS)
def test_one_text_column_is_enough(name):
    table, truth, y = documents(labels_per_class=8)
    joined = pd.DataFrame({"text": table["page"] + " " + table["links"].str.replace("word", "link")})
    assert error(FewLabelClassifier(name).fit(joined, y), joined, truth) < 0.2


@pytest.mark.parametrize("name", TWO_VIEW_METHODS)
def test_each_iteration_logs_agreement_and_the_weight_of_u(name):
    table, _, y = documents()
    problem = FewLabelClassifier(name).make_problem(table, y)
    states = [problem.start()]
    while states[-1].stop_reason is None:
        states.append(problem.method.step(problem.geometry, states[-1])[0])
    log = pd.DataFrame([state.metrics for state in states[1:]])
    assert log["agreement"].iloc[0] < log["agreement"].iloc[-1] <= 1
    assert log["unlabeled_weight"].is_monotonic_increasing
    assert (log["unlabeled_weight"] > 0).all()


@pytest.mark.parametrize("name", TWO_VIEW_METHODS)
def test_each_view_answers_from_its_own_columns(name):
    table, _, y = documents()
    model = FewLabelClassifier(name, views=[["li*"], ["page"]]).fit(table, y)
    assert model.model_.describe(model.features_)["Views"] == "The views were given. View 1: links. View 2: page."
    first, second = model.model_.members().values()
    whole, without_page = model.encode(table), model.encode(table.assign(page=""))
    np.testing.assert_array_equal(first.predict(whole), first.predict(without_page))
    assert np.ptp(second.predict(without_page), axis=0).max() == 0


def test_a_column_in_both_views_is_named():
    table, _, y = documents()
    with pytest.raises(InputError, match="'page' is in both views"):
        FewLabelClassifier("co_em_svm", views=[["page"], ["*"]]).fit(table, y)
