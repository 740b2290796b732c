from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from flows.settings import RunSettings, load_settings
from flows.yaml_files import parse_value
from ssl_core import InputError


@pytest.fixture
def file(tmp_path):
    (tmp_path / "jobs").mkdir()
    file = tmp_path / "jobs" / "nightly.yaml"
    file.write_text("data: ../a.csv\ntarget: 2024\nmethod: mssra\nseed: 3\nparams: {T: 1e-1, max_iter: 4}\n")
    return file


def test_flags_override_the_file_and_its_paths_start_at_it(file):
    settings = load_settings(file, {"seed": 0, "ratio": None, "params": {"max_iter": 2}})
    assert (settings.seed, settings.params) == (0, {"T": 0.1, "max_iter": 2})
    assert (settings.job, settings.target, Path(settings.data)) == ("nightly", "2024", file.parents[1] / "a.csv")


def test_another_method_does_not_inherit_parameters(file):
    assert load_settings(file, {"method": "coreg"}).params == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows(file, encoding):
    clean = load_settings(file)
    file.write_text(file.read_text(), encoding=encoding, newline="\r\n")
    assert load_settings(file) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: a.csv\n  target: y", "line 2"),
        ("data: a.csv\ntarget: y\ntarget: z", "line 3: 'target' is given twice"),
        ("- a.csv", "name: value"),
        ("target: y", "names no table"),
        ("data: a.csv\nschedule: {}", "either `cron` or `interval`"),
        ("data: a.csv\nkeep: 0", "keep"),
    ],
)
def test_a_bad_file_names_the_cause(file, text, message):
    file.write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings(file)


def test_only_what_changes_the_model_changes_the_learning_key():
    key = RunSettings(data="a.csv").learning_key()
    assert RunSettings(data="a.csv", out="b", keep=2).learning_key() == key
    assert RunSettings(data="a.csv", seed=1).learning_key() != key


@given(
    st.dictionaries(st.sampled_from(list(RunSettings.model_fields)), st.none() | st.integers() | st.text(max_size=5))
)
def test_any_values_give_settings_or_our_error(tmp_path_factory, values):
    file = tmp_path_factory.getbasetemp() / "any.yaml"
    file.write_text(yaml.safe_dump({"data": "a.csv", **values}))
    try:
        settings = load_settings(file)
    except InputError:
        return
    assert RunSettings.model_validate_json(settings.model_dump_json()) == settings


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_typed_number_is_that_number(number):
    assert parse_value(repr(number)) == number
