import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from saboteur import Saboteur
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import FunctionTransformer

from ssl_core import InputError, M5Regressor, load_model, save_model
from ssl_core.errors import DamagedFileError

leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | arrays.arrays(float, (2, 3))
values = st.recursive(leaves, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner))


def saved(value):
    save_model(value, file := io.BytesIO())
    return file


def forged(value, format=1):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": format, "value": value}))
    return file


@given(values)
def test_a_value_comes_back_and_equal_values_give_equal_bytes(value):
    loaded = load_model(saved(value))
    np.testing.assert_equal(loaded, value)
    assert saved(loaded).getvalue() == saved(value).getvalue()


@given(st.data())
def test_damage_is_detected_or_harmless(data):
    value = {"labels": np.arange(50.0), "iteration": 3}
    content = bytearray(saved(value).getvalue())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        loaded = load_model(io.BytesIO(content))
    except DamagedFileError:
        return
    np.testing.assert_equal(loaded, value)


@pytest.mark.parametrize(
    "name", ["subprocess.Popen", "ssl_core.persistence.archive.import_module", "ssl_core.persistence.archive.zipfile"]
)
def test_a_file_cannot_name_other_code(name):
    with pytest.raises(InputError, match="not a part of any fewlabel model"):
        load_model(forged({"class": name, "fields": {}}))


def test_a_missing_or_renamed_field_is_refused_on_load():
    with pytest.raises(DamagedFileError, match="equation lacks or does not expect bias, intercept"):
        load_model(forged({"type": "equation", "fields": {"coefficients": [], "bias": 0.0}}, format=2))
    fitted = M5Regressor().fit([[0.0], [1.0], [2.0]], [0.0, 1.0, 2.0])
    fitted.steps_ = vars(fitted).pop("n_iter_")
    with pytest.raises(DamagedFileError, match="n_iter_, steps_"):
        load_model(saved(fitted))


def test_a_newer_format_is_refused():
    with pytest.raises(InputError, match="newer fewlabel"):
        load_model(forged(None, format=3))


def test_scikit_learn_is_trusted_and_other_modules_on_request():
    X = np.arange(12.0).reshape(6, 2)
    forest = RandomForestRegressor(2).fit(X, X[:, 0])
    np.testing.assert_array_equal(load_model(saved(forest)).predict(X), forest.predict(X))
    with pytest.raises(InputError, match="--trust saboteur"):
        load_model(saved(Saboteur()))
    assert isinstance(load_model(saved(Saboteur()), trust=["saboteur"]), Saboteur)
    with pytest.raises(InputError, match=r"json\.loads"):
        load_model(saved(FunctionTransformer(json.loads)))
