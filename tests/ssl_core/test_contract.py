"""What every method promises. A method joins these tests by having a line in the registry."""

import doctest
import io
import re
import tracemalloc
from ast import literal_eval
from dataclasses import replace
from functools import cache
from inspect import signature
from itertools import batched

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from ssl_core import FewLabelClassifier, FewLabelRegressor, InputError, load_model, registry, save_model
from ssl_core.parameters import build_method
from ssl_core.utils.parallel import serial_blas

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::sklearn.exceptions.ConvergenceWarning")

N_ROWS, N_GIVEN = 150, 36


def methods(*tasks):
    return pytest.mark.parametrize(
        ("task", "name"),
        [
            pytest.param(task, name, id=path.rpartition(".")[2])
            for task in tasks
            for name, path in registry.METHODS[task].items()
        ],
    )


every_method = methods("regression", "classification")
every_regressor = methods("regression")
every_classifier = methods("classification")


def by_name(task, name):
    return (FewLabelRegressor if task == "regression" else FewLabelClassifier)(name, random_state=0)


def estimator(task, name):
    cls = registry.method_class(task, name)
    return cls(random_state=0) if "random_state" in signature(cls).parameters else cls()


def table(task, n_rows=N_ROWS, n_features=6):
    """Positive features, the truth, and the target with only its first rows given."""
    rng = np.random.default_rng(0)
    if task == "regression":
        X = rng.uniform(1, 3, (n_rows, n_features))
        truth = 3 * X[:, 0] - 2 * X[:, 1] + np.sin(2 * X[:, 2]) + rng.normal(0, 0.1, n_rows)
    else:
        centers = 6.0 + 4 * (np.arange(n_features) % 3 == np.arange(3)[:, None])
        X, truth = make_blobs(n_rows, centers=centers, random_state=0)
    y = np.where(np.arange(n_rows) < N_GIVEN, truth, np.nan)
    return pd.DataFrame(X).add_prefix("f"), truth, y


def answers(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def error(task, predicted, truth):
    if task == "regression":
        return np.sqrt(np.mean((predicted - truth) ** 2)) / truth.std()
    return np.mean(predicted != truth)


def assert_sound(model, X):
    result = answers(model, X)
    assert np.isfinite(result).all()
    if is_classifier(model):
        assert result.shape == (len(X), len(model.classes_))
        assert (result >= 0).all()
        np.testing.assert_allclose(result.sum(axis=1), 1)


@cache
def plain_fit(task, name):
    """On the plain table. Tests only read it."""
    X, _, y = table(task)
    return by_name(task, name).fit(X, y)


@pytest.fixture
def brief_searches(monkeypatch):
    """For tests of conventions, which fit dozens of times. Every member still runs."""
    for constant, value in {
        "models.gaussian_process.MAX_STEPS": 2,
        "models.gaussian_process.MAX_STEPS_WITH_PROJECTIONS": 2,
        "models.network.FEWEST_STEPS": 20,
        "ensemble.trees.ROUNDS": 10,
        "ensemble.trees.N_TREES": 40,
        "ensemble.method.N_FOLDS": 3,
        "classification.auto.N_REPEATS": 1,
        "classification.network_method.MOST_STEPS": 30,
    }.items():
        monkeypatch.setattr(f"ssl_core.{constant}", value)


NOT_FOR_US = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a weight of 0 leaves a row unlabelled, and does not remove it"
    for kind in ("dense", "sparse")
}


@every_method
def test_check_estimator(task, name, brief_searches):
    model = estimator(task, name)
    if "max_iter" in model.get_params():
        model.set_params(max_iter=2)
    check_estimator(model, on_skip=None, expected_failed_checks=NOT_FOR_US)


@pytest.mark.parametrize("model", [FewLabelRegressor("svr"), FewLabelClassifier("gaussian_em")], ids=repr)
def test_check_estimator_on_the_table_estimators(model):
    check_estimator(model, on_skip=None, expected_failed_checks=NOT_FOR_US)


@every_method
def test_the_docstring_is_complete_and_its_example_runs(task, name):
    cls = registry.method_class(task, name)
    sections = dict(batched(re.split(r"\n(\w+)\n-+\n", cls.__doc__)[1:], 2, strict=True))
    assert list(sections) == ["Parameters", "Attributes", "References", "Examples"]
    documented = re.findall(r"^(\w+) : .+, default=(.+)\n    \S", sections["Parameters"], re.MULTILINE)
    assert [(key, literal_eval(value)) for key, value in documented] == [
        (key, parameter.default) for key, parameter in signature(cls).parameters.items()
    ]
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(cls.__doc__, {}, name, None, None))
    assert results.attempted
    assert not results.failed


@every_method
def test_fit_refuses_a_bad_value_of_any_parameter_as_set_does(task, name):
    X, _, y = table(task)
    for key in estimator(task, name).get_params():
        for value in ["harmonik", -1, np.nan, np.inf]:
            with pytest.raises(InputError, match=f"{key}|harmonik") as in_fit:
                estimator(task, name).set_params(**{key: value}).fit(X, y)
            with pytest.raises(InputError) as in_settings:
                build_method(task, name, {key: value}, 0)
            assert str(in_fit.value).partition(" ")[2] == str(in_settings.value).partition(" ")[2]


@every_method
def test_fills_in_the_blanks_and_keeps_given_labels(task, name):
    X, truth, y = table(task)
    model = plain_fit(task, name)
    np.testing.assert_array_equal(model.transduction_[:N_GIVEN], y[:N_GIVEN])
    limit = 0.7 if task == "regression" else 0.15
    assert error(task, model.transduction_[N_GIVEN:], truth[N_GIVEN:]) < limit
    assert error(task, model.predict(X[N_GIVEN:]), truth[N_GIVEN:]) < limit
    assert model.n_iter_ >= 1
    assert all(isinstance(part, str | pd.DataFrame) for part in model.model_.describe(model.features_).values())
    for member in model.model_.members().values():
        assert member.predict(model.encode(X)).shape == answers(model, X).shape


@every_method
def test_a_step_is_pure_and_a_stored_state_resumes_bit_for_bit(task, name):
    X, _, y = table(task)
    unbroken = plain_fit(task, name)
    resumed = by_name(task, name)

    def step_in_a_new_life(state):
        problem = resumed.make_problem(X, y)
        before = stored(state)
        after, predictor = problem.method.step(problem.geometry, state)
        assert stored(state) == before
        assert after.iteration == state.iteration + 1
        assert np.isfinite(predictor.predict(problem.geometry.X[:5])).all()
        np.testing.assert_array_equal(after.labels[:N_GIVEN], state.labels[:N_GIVEN])
        assert np.isfinite(after.labels[after.labeled]).all()
        return load_model(io.BytesIO(stored(replace(after, metrics=dict(after.metrics)))))

    problem = resumed.make_problem(X, y)
    state = problem.start()
    with serial_blas():
        while state.stop_reason is None:
            state = step_in_a_new_life(state)
    resumed.finalize(problem, state)
    np.testing.assert_array_equal(resumed.transduction_, unbroken.transduction_)
    np.testing.assert_array_equal(answers(resumed, X), answers(unbroken, X))


def stored(value):
    file = io.BytesIO()
    save_model(value, file)
    return file.getvalue()


@every_method
def test_fit_twice_and_save_and_load(task, name):
    X, _, y = table(task)
    model, first = by_name(task, name), answers(plain_fit(task, name), X)
    np.testing.assert_array_equal(answers(model.fit(X[:40], y[:40]).fit(X, y), X), first)
    saved = stored(model)
    assert b".skops" not in saved, "our own estimators are plain arrays"
    np.testing.assert_array_equal(answers(load_model(io.BytesIO(saved)), X), first)


@every_method
def test_sample_weights_settle_a_contradiction_and_their_unit_plays_no_part(task, name):
    X, truth, _ = table(task)
    rival = truth + 4 if task == "regression" else (truth + 1) % 3
    X = pd.concat([X[:N_GIVEN] + 0.01, X], ignore_index=True)
    y = np.concatenate([rival[:N_GIVEN], truth[:N_GIVEN], np.full(N_ROWS - N_GIVEN, np.nan)])
    for favoured, weights in (rival, [16, 1, 1]), (truth, [1, 16, 1]):
        weights = np.repeat(weights, [N_GIVEN, N_GIVEN, N_ROWS - N_GIVEN])
        filled = estimator(task, name).fit(X, y, sample_weight=weights).transduction_[2 * N_GIVEN :]
        assert (
            abs(np.mean(filled - favoured[N_GIVEN:])) < 1
            if task == "regression"
            else error(task, filled, favoured[N_GIVEN:]) < 0.2
        )
    rescaled = estimator(task, name).fit(X, y, sample_weight=1024 * weights).transduction_[2 * N_GIVEN :]
    np.testing.assert_allclose(rescaled, filled)


@every_method
def test_columns_are_matched_by_name(task, name):
    X, model = table(task)[0], plain_fit(task, name)
    np.testing.assert_array_equal(answers(model, X.iloc[:, ::-1].assign(extra="x")), answers(model, X))
    with pytest.raises(InputError, match="f2"):
        model.predict(X.drop(columns="f2"))


@every_method
@pytest.mark.parametrize("n_unlabeled", [0, 1, 2])
def test_hardly_any_unlabeled_rows(task, name, n_unlabeled, brief_searches):
    X, _, y = table(task, N_GIVEN + n_unlabeled)
    model = by_name(task, name).fit(X, y)
    assert model.stop_reason_
    assert not pd.isna(model.transduction_).any()
    assert_sound(model, X)


@every_method
def test_no_labels(task, name):
    X, _, _ = table(task)
    with pytest.raises(InputError, match="No row has a label"):
        by_name(task, name).fit(X, [None] * len(X))


@every_method
def test_categories_and_missing_values(task, name, brief_searches):
    X, _, y = table(task)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05).assign(site=np.resize(["a", "b", None, "c"], len(X)))
    assert_sound(by_name(task, name).fit(X, y), X.assign(site="never seen"))


@every_method
def test_features_on_very_different_scales(task, name):
    X, truth, y = table(task)
    plain = error(task, plain_fit(task, name).transduction_, truth)
    scaled = error(task, by_name(task, name).fit(X * [1e-6, 1e6, 1, 1e3, 1e-3, 1e9], y).transduction_, truth)
    assert scaled <= plain * 1.15 + 0.03


@every_method
def test_constant_and_duplicate_columns_and_more_features_than_labels(task, name):
    X, truth, _ = table(task, n_features=18)
    X = X.assign(constant=1.0, copy=X["f0"])
    given = np.arange(len(X)) < 9 if task == "regression" else pd.Series(truth).groupby(truth).cumcount() < 3
    assert_sound(estimator(task, name).fit(X, np.where(given, truth, np.nan)), X)


@every_method
def test_many_duplicate_rows(task, name):
    X, truth, y = table(task)
    copies = np.concatenate([np.arange(N_ROWS), np.repeat([0, 1, N_ROWS - 1], 40)])
    model = by_name(task, name).fit(X.iloc[copies], np.concatenate([y, np.full(120, np.nan)]))
    assert_sound(model, X)
    assert error(task, model.transduction_[:N_ROWS], truth) < (0.7 if task == "regression" else 0.25)


@every_method
def test_an_island_without_labels(task, name, brief_searches):
    X, _, y = table(task)
    X.iloc[-30:] += 40
    model = by_name(task, name).fit(X, y)
    assert_sound(model, X)
    if task == "classification":
        np.testing.assert_allclose(model.label_distributions_.sum(axis=1), 1)
    else:
        assert np.isfinite(model.transduction_).all()


@every_method
def test_one_wild_value(task, name):
    X, truth, y = table(task)
    X += 500
    clean = by_name(task, name).fit(X, y).predict(X)
    for row in 3, N_ROWS - 1:  # labelled, and not
        typed = X.copy()
        typed.iloc[row, 0] = 1e6
        wild, others = by_name(task, name).fit(typed, y).predict(typed), np.arange(N_ROWS) != row
        assert error(task, wild[others], clean[others]) < (0.35 if task == "regression" else 0.05)
        if task == "regression":
            assert truth.min() - np.ptp(truth) < wild[row] < truth.max() + np.ptp(truth)


@every_method
def test_sparse_input_gives_the_dense_result(task, name, brief_searches):
    X, _, y = table(task)
    X = np.where(X.quantile(0.4) < X, X, 0)
    dense = by_name(task, name).fit(X, y)
    from_sparse = by_name(task, name).fit(sparse.csr_array(X), y)
    np.testing.assert_allclose(answers(from_sparse, sparse.csr_array(X)), answers(dense, X), atol=1e-4)


@every_classifier
def test_sparse_input_is_never_densified(task, name, brief_searches):
    model = estimator(task, name)
    if not get_tags(model).input_tags.sparse:
        pytest.skip("the method needs dense rows")
    if "max_iter" in model.get_params():
        model.set_params(max_iter=2)
    _, truth, y = table(task, 400)
    rng = np.random.default_rng(0)
    n_words = 60_000
    words = np.hstack([truth[:, None] * 20 + rng.integers(20, size=(400, 8)), rng.integers(n_words, size=(400, 60))])
    X = sparse.csr_array((np.ones(words.size), (np.repeat(np.arange(400), 68), words.ravel())), shape=(400, n_words))
    clone(model).fit(X[:60, :100], y[:60])  # compiling is not the fit's memory
    tracemalloc.start()
    try:
        model.fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 400 * n_words * 4, "what one dense copy would take, in single precision"


@every_method
def test_cross_validation_scores_real_labels_only(task, name, brief_searches):
    X, truth, _ = table(task, 90)
    y = np.where(np.arange(90) % 2, truth, np.nan)
    folds = KFold(2)
    scores = cross_val_score(by_name(task, name), X, y, cv=folds, error_score="raise")
    train, test = next(folds.split(X))
    real = test[test % 2 == 1]
    assert scores[0] == pytest.approx(by_name(task, name).fit(X.iloc[train], y[train]).score(X.iloc[real], truth[real]))


def test_grid_search_on_partly_labeled_rows():
    X, truth, _ = table("regression")
    y = np.where(np.arange(N_ROWS) % 3, np.nan, truth)
    search = GridSearchCV(FewLabelRegressor(), {"method": ["forest", "svr"]}, cv=3, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.8


@every_regressor
def test_predictions_follow_the_target_units(task, name):
    X, truth, y = table(task)
    plain = plain_fit(task, name).predict(X)
    for scale, shift in [(1e-6, 0), (1e6, -3e7)]:
        converted = by_name(task, name).fit(X, y * scale + shift).predict(X)
        assert error(task, (converted - shift) / scale, plain) < 0.05
        assert error(task, (converted - shift) / scale, truth) == pytest.approx(error(task, plain, truth), abs=0.02)


@every_regressor
def test_minus_one_and_zero_are_ordinary_values(task, name, brief_searches):
    X, _, y = table(task)
    y[:2] = -1, 0
    model = by_name(task, name).fit(X, y)
    assert model.transduction_[:2].tolist() == [-1, 0]
    assert (model.labeled_iter_[:2] == 0).all()


@pytest.mark.parametrize("name", ["m5", "svr", "graph"])
def test_a_method_with_a_linear_part_continues_a_trend(name):
    X = np.random.default_rng(0).uniform(0, 1, (N_ROWS, 2))
    model = estimator("regression", name).fit(X, np.where(np.arange(N_ROWS) < N_GIVEN, 3 * X[:, 0], np.nan))
    assert model.predict([[10, 0.5]]) == pytest.approx(30, rel=0.02)


@every_method
def test_a_model_uses_pseudo_labels_only_if_it_learnt_from_them(task, name):
    model = plain_fit(task, name)
    if name != "auto" and (model.labeled_iter_ > 0).any():
        assert model.model_.uses_pseudo_labels == (name not in {"graph", "graph_net", "entropy", "cluster_label"})


@every_regressor
def test_a_constant_target(task, name):
    X, _, y = table(task)
    np.testing.assert_allclose(by_name(task, name).fit(X, y * 0 + 7).predict(X), 7, atol=1e-6)


@every_classifier
def test_renamed_classes(task, name):
    X, _, y = table(task)
    plain = plain_fit(task, name)
    for names in [["zebra", "ant", "moth"], [1, -1, 2]]:
        renamed = by_name(task, name).fit(X, [None if np.isnan(code) else names[int(code)] for code in y])
        assert renamed.classes_.tolist() == sorted(names)
        assert renamed.transduction_.tolist() == [names[int(code)] for code in plain.transduction_]
        assert renamed.predict(X).tolist() == [names[int(code)] for code in plain.predict(X)]


@every_classifier
def test_one_class_only(task, name):
    X, _, y = table(task)
    with pytest.raises(InputError, match="one class"):
        by_name(task, name).fit(X, y * 0)


@every_classifier
def test_a_class_with_one_labeled_row(task, name):
    X, _, y = table(task)
    y[np.flatnonzero(y == 2)[1:]] = np.nan
    model = by_name(task, name).fit(X, y)
    assert model.classes_.tolist() == [0, 1, 2]
    assert_sound(model, X)


def test_minus_one_beside_zero_must_be_explained():
    X, truth, y = table("classification")
    marked = np.nan_to_num(y, nan=-1).astype(int)
    with pytest.raises(InputError, match="unlabeled=-1"):
        FewLabelClassifier("gaussian_em").fit(X, marked)
    as_marker = FewLabelClassifier("gaussian_em", unlabeled=-1).fit(X, marked)
    np.testing.assert_array_equal(as_marker.transduction_, FewLabelClassifier("gaussian_em").fit(X, y).transduction_)
    assert as_marker.score(X, marked) == as_marker.score(X[:N_GIVEN], truth[:N_GIVEN])
    assert FewLabelClassifier("gaussian_em", unlabeled=None).fit(X, marked).classes_.tolist() == [-1, 0, 1, 2]
