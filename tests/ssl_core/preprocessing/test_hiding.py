import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ssl_core.preprocessing.encoding import fit_encoder
from ssl_core.preprocessing.hiding import cells_to_hide

LABELED = np.arange(400) < 100


@pytest.fixture(scope="module")
def table():
    """Three costly columns are there for all labelled rows, and together for half of the others."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    costly = {"second": np.sin(2 * x), "grade": rng.choice([*"abc"], 400), "ok": x > 0}
    return pd.DataFrame(costly).where(pd.Series(LABELED | (np.arange(400) % 2 == 0)), axis=0).assign(x=x)


def test_labelled_rows_get_the_whole_patterns_of_the_others_once(table):
    encoder, matrix = fit_encoder(table, labeled=LABELED)
    hidden = encoder.hide(table)
    assert hidden[LABELED].isna().sum(axis=1).value_counts().to_dict() == {0: 50, 3: 50}
    assert "150 cells" in encoder.notes[0]
    assert_allclose(encoder.transform(hidden), matrix)
    again, same = fit_encoder(hidden, labeled=LABELED)
    assert not again.hidden
    assert_array_equal(same, matrix)


def test_a_blank_is_estimated_from_the_other_columns_and_a_hidden_cell_leaves_no_trace(table):
    encoder, matrix = fit_encoder(table, labeled=LABELED)
    assert np.sqrt(np.mean((matrix[:, 0] - np.sin(2 * table["x"])) ** 2)) < 0.05
    changed = table.copy()
    changed.loc[encoder.hidden[0], "second"] = 0.123
    assert_array_equal(fit_encoder(changed, labeled=LABELED)[1], matrix)


def test_a_sparse_matrix_is_treated_alike(table):
    X = table[["second", "x"]].to_numpy()
    matrix = fit_encoder(sparse.csr_array(X), labeled=LABELED, dense=False)[1]
    assert_allclose(matrix.toarray(), fit_encoder(X, labeled=LABELED)[1])


def test_cells_that_are_missing_by_chance_hide_nothing():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((400, 40)) < 0.3, np.nan, rng.normal(size=(400, 40)))
    assert not fit_encoder(X, labeled=LABELED)[0].hidden


@given(st.integers(0, 1000), st.floats(0, 0.3), st.floats(0.5, 1))
def test_the_rates_match_whatever_the_labelled_rows_lack_already(seed, own, theirs):
    blank = np.random.default_rng(seed).random((400, 2)) < np.where(LABELED, own, theirs)[:, None]
    hidden = cells_to_hide(blank, LABELED)
    assert not (hidden & (blank | ~LABELED[:, None])).any()
    assert_allclose((blank | hidden)[LABELED].mean(axis=0), blank[~LABELED].mean(axis=0), atol=0.03)
