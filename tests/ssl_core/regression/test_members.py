import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVR

from ssl_core import M5Regressor
from ssl_core.regression.members import fit_member, member_names
from ssl_core.utils.parallel import thread_map

X = np.random.default_rng(0).normal(size=(300, 5))
y = X[:, 0] + np.sin(3 * X[:, 1])


def test_a_nested_blank_seed_is_filled_and_a_given_one_is_kept():
    def answers(own_seed, seed):
        forest = RandomForestRegressor(3, random_state=own_seed, n_jobs=2)
        return fit_member(make_pipeline(StandardScaler(), forest), X, y, seed).predict(X).tolist()

    assert answers(None, 1) == answers(None, 1) != answers(None, 2)
    assert answers(7, 1) == answers(7, 2)


def test_liblinear_fits_side_by_side_give_what_they_give_alone():
    def answers(seed):
        return fit_member(LinearSVR(max_iter=100_000), X, y, seed).predict(X).tolist()

    assert thread_map(answers, range(6)) == [answers(seed) for seed in range(6)]


def test_a_regressor_cannot_overwrite_the_rows_that_others_read():
    rows = X.copy()
    member = fit_member(make_pipeline(StandardScaler(copy=False), Ridge(copy_X=False)), rows, y, 0)
    member.predict(rows)
    np.testing.assert_array_equal(rows, X)


def test_members_of_one_class_are_numbered():
    assert member_names([Ridge(), M5Regressor(), Ridge()]) == ["ridge_1", "m5", "ridge_2"]
