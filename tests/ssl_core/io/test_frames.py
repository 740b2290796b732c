from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ssl_core.io.frames import as_pandas, is_frame, like
from ssl_core.io.reading import open_table, read_table
from ssl_core.io.writing import joined

CELLS = {
    "mass": ["1,5", "n/a", "2,25"],
    "count": [1, None, 3],
    "day": [date(2024, 1, 31), None, date(2024, 2, 1)],
    "vector": [[0.5, 1.0], [1.5, 2.0], None],
    "Prediction": ["a", "b", None],
}
KINDS = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("kind", [*KINDS, pl.LazyFrame])
def test_every_kind_of_frame_is_read_alike(kind):
    frame = open_table(kind(CELLS)).frame
    np.testing.assert_array_equal(frame[["mass", "count"]], [[1.5, 1], [np.nan, np.nan], [2.25, 3]])
    assert frame["day"][0] == pd.Timestamp("2024-01-31")
    assert frame["vector"][1].tolist() == [1.5, 2.0]


@pytest.mark.parametrize("kind", KINDS)
def test_answers_come_back_beside_the_callers_own_cells(kind):
    own = kind(CELLS)
    answered = joined(open_table(own), pd.DataFrame({"prediction": [1.0, np.nan, 3.0]}))
    assert type(answered) is type(own) is type(like(own, pd.DataFrame({"a": [1]})))
    assert list(as_pandas(answered)) == ["mass", "count", "day", "vector", "Prediction_input", "prediction"]
    assert as_pandas(answered)["mass"].tolist() == CELLS["mass"]


def test_a_frame_keeps_its_index_its_labels_and_every_row():
    own = pd.DataFrame([[1.0, "a"], [None, None], [1.0, "Total"]], index=[7, 7, 3])
    table = open_table(own)
    assert table.frame.index.equals(pd.RangeIndex(3))
    assert table.rows.tolist() == [7, 7, 3]
    pd.testing.assert_frame_equal(joined(table, pd.DataFrame({"p": [1, 2, 3]})), own.assign(p=[1, 2, 3]))


def test_a_frame_that_pandas_read_agrees_with_its_file(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text('n,price,day,site,y\n1,"$1,200",31/01/2024,a,-200\n2,$5.50,01/02/2024, b,\n3,?,,a,2.5\n')
    pd.testing.assert_frame_equal(read_table(pd.read_csv(path), missing=-200), read_table(path, missing=-200))


def test_categoricals_stay_categories():
    own = pl.DataFrame({"site": pl.Series(["1", "2", "3"], dtype=pl.Categorical)})
    assert as_pandas(own)["site"].dtype == "category"
    assert open_table(own).categories == ("site",)


@pytest.mark.parametrize("other", [np.zeros((2, 2)), [[1]], "a.csv", pd.Series([1]), pl.Series([1]), None])
def test_what_is_no_frame(other):
    assert not is_frame(other)


def test_the_fingerprint_follows_the_values_in_vectors_too():
    prints = [open_table(kind(CELLS)).fingerprint for kind in KINDS]
    assert len(set(prints)) == 1
    assert open_table(pa.table(CELLS | {"vector": [[0.5, 1.0], [1.5, 2.5], None]})).fingerprint != prints[0]
