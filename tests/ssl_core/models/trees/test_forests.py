import numpy as np

from ssl_core.models.trees.forests import grow_forest

X = np.random.default_rng(0).normal(size=(600, 4))


def test_one_hot_targets_give_probabilities():
    classes = np.digitize(X[:, 1], [-0.5, 0.5])
    forest = grow_forest(X[:300], np.eye(3)[classes[:300]])
    np.testing.assert_allclose(forest.predict(X).sum(axis=1), 1)
    assert np.mean(forest.predict(X[300:]).argmax(axis=1) == classes[300:]) > 0.9


def test_a_row_of_weight_zero_is_never_seen():
    y = np.where(np.arange(600) < 100, 1.0, 1000.0)
    forest = grow_forest(X, y, row_weights=(y == 1) * 0.3)
    np.testing.assert_array_equal(forest.predict(X), 1)


def test_an_answer_does_not_depend_on_its_batch():
    forest = grow_forest(X, X.sum(axis=1))
    np.testing.assert_array_equal(forest.predict(np.tile(X, (4, 1)))[-1:], forest.predict(X[-1:]))
