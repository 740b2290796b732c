import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ssl_core.errors import InputError
from ssl_core.preprocessing.encoding import fit_encoder


@pytest.fixture(scope="module")
def table():
    rng, n_rows = np.random.default_rng(0), 80
    return pd.DataFrame(
        {
            "mass": rng.normal(500, 10, n_rows),
            "count": rng.integers(0, 9, n_rows),
            "site": rng.choice(["north", "south", "NA"], n_rows),
            "code": rng.choice(["01", "02", "03"], n_rows),
            "ok": rng.random(n_rows) < 0.5,
            "day": pd.date_range("2023-01-01", periods=n_rows, freq="9D"),
            "note": [" ".join(rng.choice(["red", "big", "old", "wet", "dry"], 7)) for _ in range(n_rows)],
        }
    )


def test_new_rows_may_come_in_any_dtype_order_or_spelling(table):
    encoder, matrix = fit_encoder(table)
    drifted = table.assign(
        mass=table["mass"].map(repr).str.replace(".", ","),
        count=table["count"].astype("Float64"),
        site=(table["site"].str.upper() + " ").astype("category"),
        code=table["code"].astype(float),
        ok=table["ok"].map({True: "TRUE", False: "FALSE"}),
        day=table["day"].dt.strftime("%d %b %Y"),
        extra=1,
    )
    assert_allclose(encoder.transform(drifted.iloc[:, ::-1].rename(columns=str.title)), matrix)
    assert_allclose(encoder.transform(table[5:6]), matrix[5:6])


def test_a_row_of_blanks_is_finite(table):
    encoder, _ = fit_encoder(table)
    for blank in (None, np.nan, "", "?"):
        row = encoder.transform(pd.DataFrame(dict.fromkeys(table, blank), index=[0]))
        assert np.isfinite(row).all()
        assert row[0, 0] == table["mass"].median()


def test_new_rows_that_cannot_be_read_are_refused(table):
    encoder, _ = fit_encoder(table)
    with pytest.raises(InputError, match="missing: 'mass'"):
        encoder.transform(table.drop(columns="mass"))
    with pytest.raises(InputError, match="'mass' holds numbers, but 'heavy'"):
        encoder.transform(table.assign(mass="heavy"))


def test_new_dates_follow_the_order_of_the_training_file(load):
    encoder, matrix = fit_encoder(load("day,x\n01/02/2024,1.5\n25/03/2024,2.5\n").frame)
    assert_array_equal(encoder.transform(load("day,x\n01/02/2024,1.5\n").frame), matrix[:1])


@pytest.mark.parametrize("wild", [1e6, -1e300, np.inf])
def test_a_wild_value_counts_as_blank_and_moves_no_other(table, wild):
    X = table[["mass"]].copy()
    X.iloc[3] = wild
    _, matrix = fit_encoder(X)
    assert 490 < matrix[3, 0] < 510
    assert_array_equal(np.delete(matrix, 3), np.delete(X, 3))


def test_a_heavy_tail_is_not_wild():
    X = np.random.default_rng(0).lognormal(0, 2.5, (2048, 3))
    assert_array_equal(fit_encoder(X)[1], X)


@given(st.lists(st.lists(st.sampled_from([0, 0, 0, 1.5, -2, 1e9, np.nan]), min_size=3, max_size=3), min_size=2))
def test_sparse_input_stays_sparse_and_equals_dense(rows):
    X = np.array([*rows, [3, 3, 3], [4, 4, 4]])
    encoder, matrix = fit_encoder(sparse.csr_array(X), dense=False)
    assert sparse.issparse(matrix)
    assert_array_equal(matrix.toarray(), fit_encoder(X)[1])
    assert_array_equal(encoder.transform(X).toarray(), matrix.toarray())


def test_views_are_chosen_by_name_pattern_or_position(table):
    encoder, _ = fit_encoder(table)
    assert {encoder.features.sources[i] for i in encoder.select(["CO*", 0])} == {"count", "code", "mass"}
