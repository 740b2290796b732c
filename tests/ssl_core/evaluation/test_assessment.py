import io
import re

import numpy as np
import pandas as pd
import pytest
from assessed import assessed, first_labels, measurements, species

from ssl_core import FewLabelRegressor, load_model, save_model
from ssl_core.evaluation import validation
from ssl_core.evaluation.explanation import SKETCH

QUICK = {"max_iter": 2}


@pytest.fixture(scope="module")
def run():
    X, y = measurements(1200)
    return X, y, assessed(X, first_labels(y, 200), params=QUICK)[0]


def test_every_row_is_answered_and_given_labels_are_kept(run):
    _, y, assessment = run
    answers = assessment.answers
    assert answers.columns.tolist() == [
        "prediction",
        "source",
        "iteration",
        "lower",
        "upper",
        "check_label",
        "label_next",
    ]
    assert answers["source"].value_counts().to_dict() == {"predicted": 960, "given": 200, "pseudo": 40}
    assert answers["prediction"][:200].tolist() == y[:200].tolist()
    assert answers["label_next"][:200].isna().all()
    assert sorted(answers["label_next"][200:]) == list(range(1, 1001))


def test_intervals_cover_the_blank_rows_and_new_ones_through_a_saved_model(run):
    _, y, assessment = run
    save_model(assessment.predictor, file := io.BytesIO())
    X_new, y_new = measurements(1000, seed=1)
    for truth, answers in [(y[200:], assessment.answers[200:]), (y_new, load_model(file).answer(X_new)[0])]:
        assert 0.86 < truth.between(answers["lower"], answers["upper"]).mean() < 0.94


def test_a_plain_table_gets_no_notes_and_its_features_in_order(run):
    assert run[2].notes == []
    assert run[2].importance.index.tolist() == ["dose", "heat", "noise"]


def test_the_twin_is_the_method_fitted_on_a_folds_labels_alone(run):
    X, y, assessment = run
    held_out = assessment.validation.folds[0].held_out
    others = np.setdiff1d(np.arange(200), held_out)
    twin = FewLabelRegressor("mssra", QUICK).fit(X.iloc[others], y.iloc[others])
    assert assessment.trial.rivals["labels_only"][held_out] == pytest.approx(twin.predict(X.iloc[held_out]))


def test_a_held_out_label_never_reaches_its_own_prediction():
    X, y = measurements(120)
    before, after = (assessed(X, first_labels(y.mask(y.index == 5, label), 40), params=QUICK)[0] for label in (0, 7))
    assert before.out_of_fold.prediction[5] == after.out_of_fold.prediction[5]
    assert not before.out_of_fold.equals(after.out_of_fold)


def test_hidden_and_test_labels_reach_the_scores_but_not_the_answers():
    X, y = measurements(160)
    honest, split = assessed(X, y, params=QUICK, ratio=0.3)
    spoilt, _ = assessed(X, y.where(y.index.isin(split.given), -y), params=QUICK, ratio=0.3)
    pd.testing.assert_frame_equal(honest.answers, spoilt.answers)
    assert honest.answers["source"].eq("test").sum() == 40
    assert all(spoilt.metrics[name] > 3 * honest.metrics[name] for name in ("error", "hidden_error", "forest_error"))


def test_the_users_groups_and_times_decide_the_folds():
    rng, groups = np.random.default_rng(0), np.arange(150) % 25
    X = pd.DataFrame(rng.normal(size=(25, 4))[groups] + rng.normal(0, 0.01, (150, 4))).add_prefix("x").assign(g=groups)
    y = first_labels(pd.Series(rng.normal(size=25)[groups]), 125)
    rescanned, grouped = (assessed(X, y, "forest", drop="g", group=group)[0] for group in (None, "g"))
    assert rescanned.metrics["r2"] > 0.8 > 0.2 > grouped.metrics["r2"]

    X = pd.DataFrame({"day": np.arange(100.0)})
    mixed, ordered = (assessed(X, X["day"].where(X.index % 5 > 0), "forest", time=t)[0] for t in (None, "day"))
    assert ordered.metrics["error"] > 4 * mixed.metrics["error"]


def test_far_rows_get_wider_intervals_and_raise_the_error():
    X, y = measurements(600)
    assessment, _ = assessed(X, y.where((X["dose"] < 0) & (y.index < 200)), "forest")
    blank = assessment.answers[assessment.answers["source"] != "given"]
    widths, true = blank["upper"] - blank["lower"], np.sqrt(np.mean((blank["prediction"] - y) ** 2))
    assert widths[X["dose"] > 1.5].min() > 1.5 * widths[X["dose"] < 0].median()
    assert 0.6 < assessment.metrics["error"] / true < 1.5


def test_rows_that_reveal_two_clusters_helped():
    side = np.arange(900) % 2
    centres = np.random.default_rng(0).normal(0, 0.2, (2, 80))
    X = pd.DataFrame(centres[side] + np.random.default_rng(1).normal(0, 0.7, (900, 80)))
    y = pd.Series(np.array(["a", "b"], dtype=object)[side], dtype=object)
    assert assessed(X, y, "gaussian_em", ratio=0.03)[0].verdict.outcome == "helped"


def test_with_every_row_labelled_there_is_no_difference_and_nothing_to_label():
    assessment, _ = assessed(*measurements(40))
    assert (assessment.verdict.outcome, assessment.verdict.gain.value) == ("no clear difference", 0)
    assert assessment.metrics["error"] == assessment.metrics["labels_only_error"]
    assert assessment.answers["label_next"].isna().all()


def test_classes_get_a_confidence_that_matches_their_accuracy():
    X, y = species(900)
    y[0] = "dodo"  # with one label, so that folds number their classes differently
    assessment, _ = assessed(X, first_labels(y, 150), "self_training", QUICK)
    blank = assessment.answers[150:]
    right = blank["prediction"] == y[150:]
    assert assessment.metrics["accuracy"] == pytest.approx(right.mean(), abs=0.07)
    assert blank["confidence"].mean() == pytest.approx(right.mean(), abs=0.05)
    assert blank["confidence"][right].mean() > blank["confidence"][~right].mean() + 0.1


def test_a_model_without_equations_gets_a_sketch_and_mssra_keeps_its_own(run):
    X, y = measurements(100)
    sketch = assessed(X, first_labels(y, 60), "forest")[0].description[SKETCH]
    assert float(re.search(r"([\d.]+) \* dose", sketch)[1]) == pytest.approx(3, abs=0.3)
    assert SKETCH not in run[2].description


def test_sparse_text_is_assessed():
    rng = np.random.default_rng(0)
    words = {"cat": ["purr", "milk", "paw", "the", "a", "nap"], "car": ["fuel", "road", "tyre", "the", "a", "gear"]}
    y = pd.Series(rng.choice(list(words), 150), dtype=object)
    X = pd.DataFrame({"text": [" ".join(rng.choice(words[topic], 9)) for topic in y]})
    assessment, _ = assessed(X, first_labels(y, 20), "em_nb")
    assert assessment.metrics["accuracy"] == assessment.metrics["forest_accuracy"] == 1
    assert assessment.plane.shape == (150, 2)


def test_folds_of_a_huge_table_learn_from_a_sample_and_say_so(monkeypatch):
    monkeypatch.setattr(validation, "MOST_UNLABELED_ROWS", 50)
    X, y = measurements(300)
    assessment, _ = assessed(X, y.where(y.index % 5 == 0), params=QUICK)
    assert "used 50 of the 240 unlabelled rows" in assessment.notes[-1]
    assert np.corrcoef(assessment.out_of_fold.prediction, y[::5])[0, 1] > 0.9
