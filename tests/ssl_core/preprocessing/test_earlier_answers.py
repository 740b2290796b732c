import numpy as np
import pandas as pd
import pytest

from ssl_core.preprocessing.earlier_answers import earlier_answers

RNG, ROWS = np.random.default_rng(0), np.arange(100)
GIVEN, LABELED = ROWS < 20, ROWS < 35
VALUES, CLASSES = RNG.normal(size=100), RNG.choice(["cat", "dog"], 100)
GUESS, CHANCE = np.where(GIVEN, VALUES, VALUES + 0.1), np.where(GIVEN, CLASSES == "cat", RNG.random(100))
SHARED = {
    "source": np.where(GIVEN, "given", "predicted"),
    "iteration": np.where(GIVEN, 0, np.nan),
    "check_label": np.where(GIVEN, False, None),
    "label_next": np.where(GIVEN, np.nan, ROWS - 19),
}
OUTPUTS = {
    "regression": (VALUES, {"prediction": GUESS, "lower": GUESS - ~GIVEN, "upper": GUESS + ~GIVEN}),
    "classification": (
        CLASSES,
        {
            "prediction": np.where(ROWS < 30, CLASSES, "cat"),
            "confidence": np.maximum(CHANCE, 1 - CHANCE),
            "p_cat": CHANCE,
            "p_dog": 1 - CHANCE,
        },
    ),
}


def found(columns, y):
    return earlier_answers(pd.DataFrame(columns), list(columns), LABELED, y)


@pytest.mark.parametrize("task", OUTPUTS)
@pytest.mark.parametrize("spelling", ["{}", "{}_input", "dry_mass_{}_input_input"])
def test_each_answer_is_recognised_with_the_others_or_alone(task, spelling):
    y, own = OUTPUTS[task]
    columns = {spelling.format(name): values for name, values in (own | SHARED).items()}
    assert found(columns, None) == list(columns)
    for name, values in columns.items():
        assert found({name: values}, y) == [name]


def test_the_answers_for_another_target_are_recognised_by_that_target():
    assert found({"a": np.where(GIVEN, VALUES, np.nan), "a_prediction": GUESS}, CLASSES) == ["a_prediction"]


def test_the_users_own_columns_stay_even_beside_ours():
    own = {"source": ["lab", "field"] * 50, "lower": RNG.normal(size=100), "p_value": RNG.random(100)}
    others = {"prediction": VALUES + 0.1, "confidence": RNG.random(100), "iteration": ROWS % 3}
    assert not found(own | others, VALUES)
    ours = OUTPUTS["classification"][1]
    assert found(own | ours, CLASSES) == list(ours)
