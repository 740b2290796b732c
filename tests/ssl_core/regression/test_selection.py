import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssl_core.models.equations import Equation
from ssl_core.models.trees.forests import Forest, grow_forest
from ssl_core.regression.selection import narrowest_rows


@given(st.integers(0, 10_000), st.integers(1, 1500), st.integers(0, 3))
def test_the_lazy_choice_is_the_exhaustive_one_even_among_ties(seed, k, n_quick):
    rng = np.random.default_rng(seed)
    X = rng.integers(5, size=(2000, 3)).astype(float)
    members = [Equation(rng.integers(3, size=3).astype(float), 0.0) for _ in range(n_quick)]
    members += [grow_forest(X[:40], X[:40].sum(axis=1), n_trees=2, seed=seed + i) for i in range(1 + (n_quick < 1))]
    pool = np.flatnonzero(rng.random(2000) < 0.7)
    answers = np.array([member.predict(X[pool]) for member in members])
    best = np.argsort(np.ptp(answers, axis=0), kind="stable")[:k]

    rows, labels, ranges = narrowest_rows(members, X, pool, k)
    np.testing.assert_array_equal(rows, pool[best])
    np.testing.assert_allclose(labels, answers.mean(axis=0)[best])
    np.testing.assert_array_equal(ranges, np.ptp(answers, axis=0)[best])


def test_the_forest_is_spared_most_rows(monkeypatch):
    X = np.random.default_rng(0).normal(size=(10_000, 2))
    forest = grow_forest(X[:300], X[:300, 0], n_trees=5)
    asked, predict = [], Forest.predict
    monkeypatch.setattr(Forest, "predict", lambda self, rows: asked.append(len(rows)) or predict(self, rows))
    members = [forest, Equation(np.array([1, 0.3]), 0), Equation(np.array([1, -0.3]), 0)]
    narrowest_rows(members, X, np.arange(10_000), 30)
    assert 30 <= sum(asked) < 1000
