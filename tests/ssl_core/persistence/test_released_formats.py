"""What a released version stored still opens. `tests/support/freezing.py` wrote the fixtures."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssl_core import load_model, save_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
SERVED = FIXTURES / "format-1" / "served"
MODELS = [
    pytest.param(file.with_name(f"{name}.fewlabel"), answers, id=f"{file.parts[-3]}-{name}")
    for file in sorted(FIXTURES.glob("*/models/answers.json"))
    for name, answers in json.loads(file.read_text()).items()
]


@pytest.mark.parametrize(("file", "expected"), MODELS)
def test_a_model_gives_the_answers_that_it_gave(file, expected):
    model, rows = load_model(file), pd.read_parquet(file.with_name("rows.parquet"))
    answers = model.predict(rows) if model.task == "regression" else model.predict_proba(rows)
    np.testing.assert_allclose(answers, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.filterwarnings("ignore:Some cells are")
@pytest.mark.parametrize(("name", "frozen"), json.loads((SERVED / "answers.json").read_text()).items())
def test_a_served_model_gives_its_answers_and_their_uncertainty_also_when_saved_again(name, frozen, tmp_path):
    save_model(load_model(SERVED / f"{name}.fewlabel"), tmp_path / "again")
    rows, expected = pd.read_parquet(SERVED / f"{frozen['rows']}.parquet"), pd.DataFrame(frozen["answers"])
    answers = load_model(tmp_path / "again").predict(rows)
    pd.testing.assert_frame_equal(answers[expected.columns], expected, rtol=1e-4, atol=1e-5, check_dtype=False)
