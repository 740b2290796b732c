import pytest

from ssl_core.report.formats import rounded, show
from ssl_core.report.wording import answers_of

MEASURED = {
    **dict.fromkeys(["positive", "forecast"]),
    "task": "regression",
    "target": "yield",
    "metric": "rmse",
    "method": "auto",
    "level": 0.9,
    "n_scored": 50,
    "n_unlabeled": 400,
    "n_suspect_labels": 0,
    "never_predicted": [],
    "typical_margin": 6.5,
    "beats_guessing": True,
    "verdict": "helped",
    "verdict_sentence": "",
    "ratio": None,
    "metrics": {"error": 4.1, "rmse": 4.1, "guess_error": 10},
}
RARE = MEASURED | {"task": "classification", "metric": "f1", "positive": "toxic"}


def test_the_next_step_says_what_more_labels_would_buy():
    def next_step(error):
        return answers_of(MEASURED | {"forecast": {"more_labels": 50, "error": error}})[-1]

    assert "50 more labels would bring the error from 4.10 to about 3.5." in next_step(3.52).text
    assert next_step(4.05).headline == "More labels would add little"
    assert "would bring" not in answers_of(MEASURED)[-1].text


@pytest.mark.parametrize(
    ("error", "headline"), [(4.1, "Yes, if ±6.50 is close enough"), (8, "Only as a rough guide"), (9.5, "No")]
)
def test_use_goes_by_the_error_expected_on_the_blank_rows(error, headline):
    quality, use, *_ = answers_of(MEASURED | {"metrics": MEASURED["metrics"] | {"error": error}})
    assert use.headline == headline
    assert ("It was 4.10 on 50 labels" in quality.text) == (error != 4.1)


def test_a_class_that_is_never_named_is_said_first_however_low_the_error_rate():
    metrics = {"error": 0.02, "accuracy": 0.98, "f1": 0.0, "guess_f1": 0.0, "recall": 0.0, "precision": None}
    quality, use, *_ = answers_of(RARE | {"metrics": metrics, "never_predicted": ["toxic"], "beats_guessing": False})
    assert (quality.headline, use.headline) == ("Finds 0% of “toxic”", "No")
    assert use.text.startswith("The model never answers “toxic”.")


def test_rounding_keeps_what_matters():
    assert [show(1000.49), rounded(1000.4912, 0.26), rounded(81501.9)] == ["1,000.49", "1,000.491", "81,502"]
