import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.stacking import Prior, Stack, convex_weights


def stack(errors):
    rows = np.arange(errors.shape[1])
    held_out = np.ones((1, len(rows)), bool)
    data = Dataset(None, np.zeros(len(rows)), np.ones(len(rows)), ~held_out, held_out, None, rows, None, 0)
    return Stack.of(errors, data, Prior(5.0, np.min, 4.0))


@given(st.integers(1, 6), st.integers(0, 1000))
def test_no_other_mix_has_a_smaller_error(n_members, seed):
    random = np.random.default_rng(seed)
    errors = random.normal(size=(20, n_members)) + random.normal(size=(20, 1))
    (weights,), others = convex_weights((errors.T @ errors)[None]), random.dirichlet(np.ones(n_members), 100)
    assert weights.min() >= 0
    assert np.linalg.norm(errors @ weights) <= np.linalg.norm(errors @ others.T, axis=0).min() + 1e-9


def test_members_that_use_unlabeled_rows_need_clear_evidence():
    shared, *own = np.random.default_rng(0).normal(size=(3, 60))
    labels_only = np.array([True, False])
    slightly, clearly = (stack(np.array([shared + 0.1 * own[0], size * shared + 0.1 * own[1]])) for size in (0.97, 0.5))
    assert slightly.weigh(np.ones(2), labels_only)[0].tolist() == [1, 0]
    assert clearly.weigh(np.ones(2), labels_only)[0][1] > 0.7


def test_rows_that_are_left_out_have_no_say():
    errors, left_out = np.random.default_rng(0).normal(size=(3, 40)), np.arange(40) < 8
    changed = np.where(left_out & [[False], [True], [False]], 9.0, errors)
    np.testing.assert_allclose(
        *(stack(each).weigh(np.ones(3), np.ones(3, bool), left_out) for each in (errors, changed))
    )
