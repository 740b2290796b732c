import os
import pickle
import random

import pandas as pd
import pytest

from ssl_core import read_table
from ssl_core.errors import InputError
from ssl_core.io import limits, reading
from ssl_core.io.formats import text
from tests.support.fuzzing import SEEDS, mutate, try_to_use


def test_chunks_are_typed_by_the_whole_file(save, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 10)
    monkeypatch.setattr(text, "PIECE", 50)
    early = "code;x;day;late;n;both;\n" + "7;1.234;01/02/2020;;1;1.5;\n" * 35
    path = save(early + "007;1.234,5;13/02/2020;2020-01-05;;2,5;\nTotal;1;;;;;\n")
    chunks = [table.frame for table in reading.iter_tables(path)]
    assert max(map(len, chunks)) <= 10
    assert chunks[0].iloc[0].tolist() == ["7", 1234, pd.Timestamp("2020-02-01"), pd.NaT, 1, 1.5]
    assert all(chunk.dtypes.equals(chunks[0].dtypes) for chunk in chunks)
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), read_table(path))


def test_the_frame_is_an_ordinary_one(save):
    frame = read_table(str(save("n,x,word\n1,1.5,a\n2,,b\n")))
    assert [dtype.kind for dtype in frame.dtypes] == ["i", "f", "O"]
    frame.loc[0, ["n", "x", "word"]] = [5, None, "c"]
    assert frame["x"].isna().all()


def test_a_table_can_travel_to_a_worker(load):
    table = load("n,x\n007,1.50\n")
    assert pickle.loads(pickle.dumps(table)).blocks[0].cells.to_pylist() == [{"n": "007", "x": "1.50"}]


def test_mistakes_in_the_call_are_explained(save, tmp_path):
    path = save("a,b\n1,2\n", "assays.csv")
    os.mkfifo(tmp_path / "pipe")
    for call, cause in [
        (lambda: read_table(tmp_path / "asays.csv"), "no such file. Did you mean 'assays.csv'"),
        (lambda: read_table(tmp_path), "no Parquet parts"),
        (lambda: read_table(tmp_path / "pipe"), "pipe"),
        (lambda: read_table(path, sheet="a"), "no sheets"),
        (lambda: read_table(path, mising=1), "Did you mean 'missing'"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


@pytest.mark.parametrize(
    ("limit", "most"), [("MOST_ROWS", 4), ("MOST_COLUMNS", 1), ("MOST_BYTES", 9), ("MOST_ROW_BYTES", 3)]
)
def test_limits(read, monkeypatch, limit, most):
    monkeypatch.setattr(limits, limit, most)
    monkeypatch.setattr(text, "PIECE", 4)
    with pytest.raises(InputError, match="limit"):
        read("a,b\n" + "1,2\n" * 5)


@pytest.mark.parametrize("name", SEEDS)
def test_any_damage_gives_a_table_or_our_own_error(save, name):
    rng = random.Random(0)
    outcomes = {try_to_use(save(mutate(SEEDS[name], rng))) for _ in range(20)}
    assert "used" in outcomes


@pytest.mark.parametrize(("early", "late", "kind"), [("5 kg", "6 g", "O"), ("$5", "6", "f"), ("9:30", "37:30", "m")])
def test_chunks_agree_on_units(save, monkeypatch, early, late, kind):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 3)
    path = save("n;x\n" + f"1;{early}\n" * 3 + f"1;{late}\n" * 3 + "1;\n" * 3)
    assert {table.frame["x"].dtype.kind for table in reading.iter_tables(path)} == {kind}
    assert read_table(path)["x"].dtype.kind == kind
