import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist

from ssl_core import read_table
from ssl_core.errors import InputError
from ssl_core.preprocessing.audit import Cause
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


def blank_row(encoder):
    return encoder.transform(pd.DataFrame({column.name: [np.nan] for column in encoder.columns}))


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


@pytest.mark.parametrize("wild", [1e6, 5000, -1e40, np.inf])
def test_a_wild_value_stays_within_the_range_and_moves_no_other(table, wild):
    X = table[["mass"]].copy()
    X.iloc[3] = wild
    encoder, matrix = fit_encoder(X)
    others = np.delete(X, 3)
    assert matrix[3, 0] == (others.max() if 0 < wild < np.inf else np.median(others))
    assert_array_equal(np.delete(matrix, 3), others)
    assert_array_equal(encoder.transform(X), matrix)


def test_a_code_is_blank_at_fit_and_in_new_rows_however_many_have_it(table):
    X = table[["mass", "count"]]
    encoder, matrix = fit_encoder(X.assign(mass=X["mass"].mask(X.index >= 30, -200)))
    assert_array_equal(matrix, fit_encoder(X.assign(mass=X["mass"].mask(X.index >= 30)))[1])
    assert "-200 in 'mass'" in encoder.notes[0]
    assert_allclose(encoder.transform(pd.DataFrame({"mass": [-200], "count": [9999]})), blank_row(encoder))


def test_a_trend_goes_on_beyond_the_training_range(table):
    encoder, _ = fit_encoder(table[["count", "day"]].head(9))
    later = pd.DataFrame({"count": np.arange(20, 40), "day": pd.date_range("2031-01-01", periods=20)})
    assert_array_equal(encoder.transform(later)[:, 0], later["count"])
    assert_allclose(encoder.transform(later)[:, 1], 2031, atol=0.1)
    assert not encoder.audit(later)


@pytest.mark.parametrize("trained", [("yes", "no"), (True, False), (1, 0), ("Y", "N")])
@pytest.mark.parametrize("new", [("Yes", "no"), ("TRUE", "FALSE"), (True, False), (1.0, 0.0), ("y", "n")])
def test_yes_is_true(trained, new):
    encoder, matrix = fit_encoder(pd.DataFrame({"ok": trained * 5}))
    assert_array_equal(encoder.transform(pd.DataFrame({"ok": new})), matrix[:2])


def test_new_dates_in_another_order_are_read_only_if_none_is_in_doubt():
    encoder, matrix = fit_encoder(pd.DataFrame({"day": ["01/02/2024", "25/03/2024"]}))
    assert_array_equal(encoder.transform(pd.DataFrame({"day": ["03/25/2024"]})), matrix[1:])
    with pytest.raises(InputError, match="02/01/2024 can be read two ways"):
        encoder.transform(pd.DataFrame({"day": ["02/01/2024", "03/25/2024"]}))


def test_new_rows_that_their_reader_takes_for_another_kind_are_read_as_in_training(load):
    rows = ["5 mg,0:30:00", "20 mg,2:00:00", "1 g,30:00:00", "2 drops,45:10:00"]
    encoder, matrix = fit_encoder(load("\n".join(["dose,time", *rows * 2])).frame)
    assert [column.kind for column in encoder.columns] == ["category", "number"]
    assert_array_equal(encoder.transform(load("\n".join(["dose,time", *rows[:2] * 2])).frame)[:2], matrix[:2])


def test_an_unseen_or_blank_category_is_the_average_level_unless_blanks_were_seen():
    new = pd.DataFrame({"site": ["other", None, "b"]})
    assert fit_encoder(pd.DataFrame({"site": [*"aabc"]}))[0].transform(new)[:, 1].tolist() == [0.25, 0.25, 1]
    assert fit_encoder(pd.DataFrame({"site": [*"aab", None]}))[0].transform(new)[:, 2].tolist() == [1, 1, 0]


def test_the_audit_names_each_unusable_cell(table):
    encoder, _ = fit_encoder(table)
    assert not encoder.audit(table)
    new = table.drop(columns="day").assign(mass=table["mass"] / 1000)
    new.loc[:1, "site"], new.loc[2, "note"], new.loc[3:4, "count"] = "N.", None, [-999, 10**7]
    found = {(trouble.column, trouble.cause): np.flatnonzero(trouble.rows).tolist() for trouble in encoder.audit(new)}
    assert found == {
        ("mass", Cause.OTHER_UNITS): list(table.index),
        ("day", Cause.BLANK): list(table.index),
        ("site", Cause.UNSEEN): [0, 1],
        ("note", Cause.BLANK): [2],
        ("count", Cause.BLANK): [3],
        ("count", Cause.WILD): [4],
    }
    assert (encoder.transform(new.assign(day=None))[:, 0] == blank_row(encoder)[0, 0]).all()


@pytest.mark.parametrize(
    ("name", "change", "other_units"),
    [
        ("heat", lambda heat: 1.8 * heat + 32, True),
        ("heat", lambda heat: heat + 273.15, True),
        ("heat", lambda heat: heat + 30, False),
        ("share", lambda share: 100 * share, True),
        ("share", lambda share: share / 1000, True),
        ("share", lambda share: share / 3, False),
        ("share", lambda share: 1 + 3 * share, False),
        ("income", lambda income: 1000 * income, True),
        ("income", lambda income: income.nsmallest(30), False),
        ("income", lambda income: income.nlargest(10), False),
        ("batch", lambda batch: np.arange(101, 2000), False),
    ],
)
def test_other_units_are_told_from_a_trend_or_a_subgroup(name, change, other_units):
    rng = np.random.default_rng(0)
    old, new = (
        pd.DataFrame(
            {"heat": rng.normal(20, 4, 100), "share": rng.random(100), "income": rng.lognormal(3, 1, 100)}
        ).assign(batch=np.arange(1, 101))[[name]]
        for _ in range(2)
    )
    troubles = fit_encoder(old)[0].audit(pd.DataFrame({name: change(new[name])}))
    assert [trouble.cause for trouble in troubles] == [Cause.OTHER_UNITS] * other_units


@pytest.mark.parametrize("kind", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_tables_are_matched_by_name(table, kind):
    encoder, matrix = fit_encoder(kind(table))
    assert_array_equal(matrix, fit_encoder(table)[1])
    assert_allclose(encoder.transform(kind(table.iloc[:, ::-1])), matrix)


@pytest.mark.parametrize("spell", [np.asarray, list, tuple, lambda v: str(v.tolist()), str])
def test_a_column_of_vectors_keeps_its_geometry(spell):
    vectors = (np.random.default_rng(0).normal(size=(30, 3)) * [10, 1, 0.1]).round(3)
    frame = pd.DataFrame({"v": [*map(spell, vectors), None]})
    encoder, matrix = fit_encoder(frame)
    assert encoder.features.kinds == ("vector",) * 3
    assert_allclose(pdist(matrix[:30]) / pdist(vectors), 1 / np.sqrt(vectors.var(axis=0).mean()))
    assert_array_equal(encoder.transform(frame), matrix)
    assert_array_equal(matrix[30:], blank_row(encoder))
    with pytest.raises(InputError, match="vectors of 3 numbers, but also one of 2"):
        encoder.transform(pd.DataFrame({"v": [spell(vectors[0, :2])]}))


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


@pytest.mark.parametrize(
    "cells",
    [["5%", "10%", "control"], ["$5", "$10", "free"], ["0.5 mg", "1.0 mg", "placebo"], ["9:30", "20:30", "0:00"]],
)
def test_a_cell_is_encoded_alike_however_its_new_file_reads_the_column(cells, tmp_path):
    def read(column):
        (tmp_path / "rows.csv").write_text("x,dose\n" + "".join(f"{i * 1.1:.1f},{of}\n" for i, of in enumerate(column)))
        return read_table(tmp_path / "rows.csv")

    encoder, matrix = fit_encoder(read(cells * 10))
    new = [*cells[:2], *["24:00"] * (":" in cells[0])]
    assert_allclose(encoder.transform(read(new)), matrix[: len(new)])
