import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from assessed import filled, first_labels, measurements, species
from sklearn.model_selection import GridSearchCV, cross_validate

from ssl_core import FewLabelRegressor, InputError, LabeledKFold, fill, labeled_scorer, load_model


@pytest.fixture(scope="module")
def sites():
    """A table whose `site` matters most, its truth, and the result."""
    X, y = measurements(600)
    X["site"] = np.resize(["north", "south", "east"], 600)
    y += X["site"].map({"north": 0, "south": 15, "east": 30})
    table = X.assign(y=first_labels(y, 150)).set_axis([f"s{row}" for row in range(600)])
    return table, y.set_axis(table.index), fill(table, "y", method="svr")


def test_the_callers_frame_comes_back_with_its_index_and_the_model_is_saved(sites, tmp_path):
    table, _, result = sites
    pd.testing.assert_frame_equal(result.predictions[table.columns], table)
    assert result.label_next.columns.tolist() == ["label_next", "row", "prediction", "lower", "upper"]
    result.save(tmp_path / "model.fewlabel")
    answers = load_model(tmp_path / "model.fewlabel").predict(table[150:])
    pd.testing.assert_frame_equal(answers, result.predictions[150:][["prediction", "lower", "upper"]], rtol=1e-4)


@pytest.mark.parametrize("convert", [pl.from_pandas, lambda frame: pa.table(frame.reset_index(drop=True))])
def test_polars_and_arrow_get_their_own_kind_and_are_matched_by_name(sites, convert):
    table, _, expected = sites
    result = fill(convert(table), "y", method="svr")
    answers = result.predict(convert(table.iloc[:, ::-1]))
    assert type(result.predictions) is type(answers) is type(convert(table))
    np.testing.assert_array_equal(result.predictions["prediction"], expected.predictions["prediction"])
    np.testing.assert_array_equal(answers["prediction"], expected.predict(table)["prediction"])


@pytest.mark.parametrize(
    ("column", "spoil", "cause"),
    [("site", lambda cells: cells + " lab", "category"), ("dose", lambda cells: cells * np.nan, "blank")],
)
def test_an_unusable_column_widens_its_rows_or_stops_a_whole_file(sites, column, spoil, cause):
    table, truth, result = sites
    spoilt = table.assign(**{column: spoil(table[column])})
    with pytest.raises(InputError, match=f"leans on '{column}'.*{cause}.*drop="):
        result.predict(spoilt)
    with pytest.warns(UserWarning, match=f"'{column}' in 300 of 600"):
        answers = result.predict(pd.concat([table[:300], spoilt[300:]]))
    assert truth.between(answers["lower"], answers["upper"])[300:].mean() > 0.85
    pd.testing.assert_frame_equal(answers[:300], result.predict(table[:300]))


def test_a_column_that_hardly_matters_is_only_named(sites):
    table, _, result = sites
    with pytest.warns(UserWarning, match="'noise'"):
        answers = result.predict(table.assign(noise=np.nan))
    assert answers["upper"].to_numpy() == pytest.approx(result.predict(table)["upper"], abs=0.4)


def test_targets_of_both_tasks_and_one_that_helps_where_it_is_known():
    X, y = measurements(400)
    rng = np.random.default_rng(1)
    cheap = y + rng.normal(0, 3, 400)
    costly = cheap + rng.normal(0, 0.1, 400)
    table = X.assign(
        costly=first_labels(costly, 100), cheap=cheap.mask(y.index >= 380), kind=first_labels(species(400)[1], 60)
    )
    result = fill(table, ["costly", "cheap", "kind"])
    of = result.summary["targets"]
    assert [summary["task"] for summary in of.values()] == ["regression", "regression", "classification"]
    assert of["costly"]["metrics"]["error"] < 1.5 < 2.5 < of["cheap"]["metrics"]["error"]
    widths = result.predictions["costly_upper"] - result.predictions["costly_lower"]
    assert widths[380:].min() > 2 * widths[100:380].median()
    assert {"costly_lower", "cheap_prediction", "kind_p_wren"} <= set(result.predict(X).columns)
    assert result.mean().index.tolist()[2:] == [("kind", "crow"), ("kind", "lark"), ("kind", "wren")]
    assert set(result.label_next["target"]) == set(of)


def test_many_classes_get_their_likeliest_few():
    y = pd.Series(np.arange(300) % 25)
    X = pd.DataFrame({"x": y + np.random.default_rng(0).normal(0, 0.2, 300)})
    rows = filled(X, first_labels(y.map("c{:02}".format), 150), "gaussian_em").predictions[150:]
    assert rows.filter(like="p_").columns.tolist() == ["p_second_choice", "p_third_choice"]
    assert (rows["confidence"] >= rows["p_second_choice"]).all()
    assert (rows["second_choice"] != rows["prediction"]).all()


def test_label_next_takes_each_sample_once_and_its_answers_can_be_typed_in():
    X, y = measurements(100)
    X, y = X.loc[X.index.repeat(3)].reset_index(names="sample"), y.repeat(3).reset_index(drop=True)
    X["sample"] = X["sample"].map("S{}".format)
    X["dose"] += np.random.default_rng(0).normal(0, 0.3, 300)
    first = filled(X, first_labels(y, 90), "svr")
    assert first.label_next["sample"][:70].is_unique

    again = first.predictions.assign(y=y.where((y.index < 90) | (first.predictions["label_next"] <= 20)))
    second = fill(again.drop(columns=["source", "label_next"]), "y", method="svr")
    assert set(second.assessments[0].importance.index) <= set(X.columns)
    assert second.summary["notes"] == []


def test_weights_reach_the_method():
    X, y = measurements(200)
    table = X.assign(y=first_labels(y.mask(y.index % 2 == 0, -y), 100), w=np.where(y.index % 2, 1, 1e-4))
    assert np.corrcoef(fill(table, "y", method="m5", weight="w").predictions["prediction"][100:], y[100:])[0, 1] > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "with target="),
        ({"target": "n"}, 'task="classification" or'),
        ({"target": "x", "levl": 1}, "Did you mean 'level'"),
    ],
)
def test_errors_name_keywords(settings, message):
    with pytest.raises(InputError, match=message):
        fill(pd.DataFrame({"x": np.arange(12.0) / 7, "n": [1, 2, 3] * 4}), **settings)


def test_a_search_reaches_params_and_routes_weights_and_groups():
    X, y = measurements(120)
    y, groups = first_labels(y, 60), np.arange(120) // 3
    search = GridSearchCV(
        FewLabelRegressor("svr"), {"params__C": [1e-4, 1]}, cv=LabeledKFold(3), scoring=labeled_scorer()
    )
    assert search.fit(X, y).best_estimator_.params == {"C": 1}
    with sklearn.config_context(enable_metadata_routing=True):
        model = (
            FewLabelRegressor("svr")
            .set_fit_request(sample_weight=True, groups=True)
            .set_score_request(sample_weight=False)
        )
        routed = {"groups": groups, "sample_weight": np.arange(120) >= 10}
        found = cross_validate(
            model, X, y, cv=LabeledKFold(3), params=routed, return_indices=True, return_estimator=True
        )
    train, test = (found["indices"][part][0] for part in ("train", "test"))
    assert not np.isin(groups[test], groups[train]).any()
    assert (found["estimator"][0].labeled_iter_ == 0).sum() == np.sum((train >= 10) & (train < 60))


def test_fill_imports_neither_prefect_nor_mlflow():
    call = "ssl_core.fill('data/diabetes.csv', 'progression', method='svr').summary"
    script = f"import sys, ssl_core; {call}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "ssl_core.stages" in modules
    assert not {"prefect", "mlflow", "flows", "matplotlib"} & set(modules)
