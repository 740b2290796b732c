import numpy as np
import pytest

from ssl_core.models.trees.forests import grow_forest

X = np.random.default_rng(0).normal(size=(600, 4))


@pytest.mark.parametrize("options", [{}, {"extra": True, "folds": np.arange(600) % 5}], ids=["bootstrap", "folds"])
def test_held_out_answers_find_signal_and_not_noise(options):
    noise = np.random.default_rng(1).normal(size=600)
    forest, held_out = grow_forest(X, noise, **options)
    assert np.corrcoef(forest.predict(X), noise)[0, 1] > 0.9
    assert np.corrcoef(held_out(), noise)[0, 1] < 0.2
    assert np.corrcoef(grow_forest(X, X[:, 0], **options)[1](), X[:, 0])[0, 1] > 0.95


def test_one_hot_targets_give_probabilities():
    classes = np.digitize(X[:, 1], [-0.5, 0.5])
    forest, held_out = grow_forest(X, np.eye(3)[classes], extra=True)
    np.testing.assert_allclose(forest.predict(X).sum(axis=1), 1)
    assert np.mean(held_out().argmax(axis=1) == classes) > 0.9


def test_a_row_of_weight_zero_is_never_seen():
    y = np.where(np.arange(600) < 100, 1.0, 1000.0)
    forest, _ = grow_forest(X, y, row_weights=(y == 1) * 0.3)
    np.testing.assert_array_equal(forest.predict(X), 1)


def test_an_answer_does_not_depend_on_its_batch():
    forest, _ = grow_forest(X, X.sum(axis=1))
    np.testing.assert_array_equal(forest.predict(np.tile(X, (4, 1)))[-1:], forest.predict(X[-1:]))
