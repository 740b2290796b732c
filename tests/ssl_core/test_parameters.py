import pytest
from sklearn.linear_model import Ridge

from ssl_core import InputError, M5Regressor
from ssl_core.parameters import build_method


def test_estimators_are_named_by_import_path():
    bagged = {"estimator": {"class": "sklearn.linear_model.Ridge", "params": {"alpha": 3}}}
    regressors = ["ssl_core.M5Regressor", {"class": "sklearn.ensemble.BaggingRegressor", "params": bagged}]
    method = build_method("regression", "mssra", {"regressors": regressors, "max_iter": "4"}, 7)
    assert isinstance(method.regressors[0], M5Regressor)
    assert method.regressors[1].estimator.alpha == 3
    assert (method.max_iter, method.random_state) == (4, 7)


def test_the_callers_estimator_is_copied():
    ridge = Ridge()
    assert build_method("regression", "mssra", {"final_regressor": ridge}, 0).final_regressor is not ridge


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("s3vm", {}, "does classification"),
        ("mssra", {"max_iter": 0}, "greater than 0"),
        ("mssra", {"final_regressor": "sklearn.linear_model.Rige"}, "Cannot import"),
        ("mssra", {"final_regressor": "subprocess.Popen"}, "not a scikit-learn estimator"),
        ("mssra", {"final_regressor": {"class": "sklearn.svm.SVR", "C": 1}}, "Put C under 'params'"),
        ("mssra", {"final_regressor": {"class": "sklearn.svm.SVR", "params": {"kernal": 1}}}, "mean 'kernel'"),
    ],
)
def test_bad_settings_name_the_cause(name, params, message):
    with pytest.raises(InputError, match=message):
        build_method("regression", name, params, 0)
