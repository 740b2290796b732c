import io
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading

from ssl_core import (
    FewLabelClassifier,
    FewLabelRegressor,
    InputError,
    MSSRARegressor,
    fill,
    load_model,
    registry,
    save_model,
)
from ssl_core.custom import takes_unlabeled
from ssl_core.parameters import build_method
from ssl_core.persistence import trust

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"site": rng.choice(["north", "south", "east"], 90), "dose": rng.normal(size=90)})
TRUTH = 2 * TABLE["dose"] + 5 * (TABLE["site"] == "east")
GIVEN = np.arange(90) < 30
X = rng.normal(size=(90, 3))
CLASSES = np.where(GIVEN, X[:, 0] > 0, np.nan)

LAB = """
from dataclasses import dataclass
import numpy as np
from ssl_core.base import RegressionMethod
from ssl_core.loop import Model

@dataclass(frozen=True)
class Constant(Model):
    value: float
    def predict(self, X):
        return np.full(len(X), self.value)

class Quantile(RegressionMethod):
    def __init__(self, q: float = 0.5):
        self.q = q
    def step(self, geometry, state):
        return state.advance(stop_reason="done"), self.finish(geometry, state)
    def finish(self, geometry, state):
        return Constant(float(np.nanquantile(state.labels, self.q)))
"""


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A module in the working folder."""
    (tmp_path / "lab.py").write_text(LAB)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield
    sys.modules.pop("lab", None)


def test_a_supervised_estimator_sees_the_labels_and_their_weights_alone():
    y, weights = np.where(GIVEN, X[:, 0] - X[:, 1] * X[:, 2], np.nan), np.arange(1.0, 91)
    ours = FewLabelRegressor("sklearn.linear_model.Ridge", {"alpha": 30}).fit(X, y, sample_weight=weights)
    theirs = Ridge(alpha=30).fit(X[GIVEN], y[GIVEN], weights[GIVEN])
    np.testing.assert_allclose(ours.transduction_[~GIVEN], theirs.predict(X[~GIVEN]))
    with pytest.raises(InputError, match="KNeighborsRegressor takes no sample weights"):
        FewLabelRegressor(KNeighborsRegressor()).fit(X, y, sample_weight=weights)


def test_a_semi_supervised_estimator_gets_minus_one():
    pipeline = make_pipeline(StandardScaler(), LabelSpreading("knn"))
    ours = FewLabelClassifier(pipeline, {"labelspreading__alpha": 0.5}).fit(X, CLASSES)
    assert pipeline[-1].alpha == 0.2
    theirs = pipeline.set_params(labelspreading__alpha=0.5).fit(X, np.nan_to_num(CLASSES, nan=-1))
    np.testing.assert_allclose(ours.label_distributions_[~GIVEN], theirs[-1].label_distributions_[~GIVEN])


class Commonest(ClassifierMixin, BaseEstimator):
    def __init__(self, ignored=None):
        self.ignored = ignored

    def fit(self, X, y):
        self.classes_ = np.unique(y[y != self.ignored])
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


def test_a_classifier_of_another_library_is_asked_what_minus_one_means():
    assert takes_unlabeled(Commonest(ignored=-1))
    assert not takes_unlabeled(Commonest())
    params = {"estimator": "sklearn.linear_model.LogisticRegression", "estimator__max_iter": 7}
    method = build_method("classification", "sklearn.semi_supervised.SelfTrainingClassifier", params, 0)
    assert method.uses_unlabeled
    assert method.estimator.estimator.max_iter == 7
    assert not build_method("classification", LogisticRegression(), {}, 0).uses_unlabeled


def test_an_instance_of_ours_keeps_its_settings_and_is_checked():
    assert build_method("regression", MSSRARegressor(T=0.3), {"max_iter": "2"}, 0).get_params()["T"] == 0.3
    with pytest.raises(InputError, match="T cannot be -1"):
        build_method("regression", MSSRARegressor(T=-1), {}, 0)
    with pytest.raises(InputError, match="does regression, not classification"):
        build_method("classification", "sklearn.linear_model.Ridge", {}, 0)


def by_columns(*columns):
    return make_pipeline(
        make_column_transformer((OneHotEncoder(), list(columns)), remainder="passthrough"), LinearRegression()
    )


@pytest.mark.parametrize(
    ("method", "params"), [(by_columns("site"), {}), ("mssra", {"regressors": [by_columns("site")] * 2})]
)
def test_a_pipeline_gets_columns_by_name(method, params):
    model = FewLabelRegressor(method, params).fit(TABLE, TRUTH.where(GIVEN))
    np.testing.assert_allclose(model.predict(TABLE), TRUTH, atol=1e-6)


@pytest.mark.parametrize(("column", "message"), [("batch", "categories: 'dose', 'site'"), (0, "by position")])
def test_a_pipeline_is_told_why_it_cannot_have_a_column(column, message):
    with pytest.raises(InputError, match=message):
        FewLabelRegressor(by_columns(column)).fit(TABLE.assign(batch=1), TRUTH.where(GIVEN))


def test_a_method_in_the_working_folder_loads_only_if_trusted(lab):
    model, file = FewLabelRegressor("lab.Quantile", {"q": "1"}).fit(TABLE, TRUTH.where(GIVEN)), io.BytesIO()
    save_model(model, file)
    del sys.modules["lab"]
    sys.path.pop()
    with pytest.raises(InputError, match="--trust lab"):
        load_model(file)
    assert "lab" not in sys.modules
    assert set(load_model(file, trust=["lab"]).predict(TABLE)) == {TRUTH[GIVEN].max()}


@pytest.mark.parametrize(("method", "params"), [("lab.Quantile", {}), ("mssra", {"final_regressor": "lab.Quantile"})])
def test_a_server_imports_only_what_it_trusts(lab, tmp_path, monkeypatch, method, params):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv(trust.SERVING, "1")
    registry.check_method_name(method)
    with pytest.raises(InputError, match="--trust lab"):
        build_method("regression", method, params, 0)
    assert "lab" not in sys.modules
    monkeypatch.setenv("FEWLABEL_TRUST", "lab")
    assert "Quantile" in repr(build_method("regression", method, params, 0))


def test_a_member_that_knows_the_law_leads_auto_and_is_saved():
    y, file = np.exp(3 + X @ [1.5, -1, 0.5]), io.BytesIO()
    members = [
        {"class": "sklearn.linear_model.GammaRegressor", "params": {"alpha": 0, "tol": 1e-9}},
        "sklearn.dummy.DummyRegressor",
    ]
    model = FewLabelRegressor(params={"members": members}).fit(X, np.where(GIVEN, y, np.nan))
    assert model.model_.weights["your gamma"] > 0.5 > 0.05 > model.model_.weights["your dummy"]
    save_model(model, file)
    np.testing.assert_array_equal(load_model(file).predict(X), model.predict(X))


def test_a_semi_supervised_member_counts_as_using_the_unlabeled_rows():
    model = FewLabelClassifier(params={"members": [LabelSpreading(gamma=1), Commonest()], "max_iter": 1}).fit(
        X, CLASSES
    )
    assert model.model_.sources["your labelspreading"] != model.model_.sources["your labelspreading on labels only"]
    assert model.model_.sources["your commonest"] == "labels only"


def test_fill_judges_a_supervised_estimator_as_its_own_twin():
    summary = fill(TABLE.assign(y=TRUTH.where(GIVEN)), target="y", method=Ridge(alpha=3)).summary
    assert summary["method"] == "Ridge(alpha=3)"
    assert summary["metrics"]["error"] == summary["metrics"]["labels_only_error"] > 0
