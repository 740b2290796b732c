from decimal import Decimal

import pandas as pd
import pytest

from ssl_core.errors import InputError
from ssl_core.io.reading import read_table


def test_every_type_is_read(tmp_path, as_lists):
    moments = pd.to_datetime(["2024-01-05 10:00", None]).tz_localize("Europe/Athens")
    plain = {
        "id": ["007", "NA"],
        "big": [2**62 + 1, 3],
        "ok": [True, None],
        "at": moments,
        "took": pd.to_timedelta([1, 2], "s"),
    }
    odd = {
        "level": pd.Categorical(["a", "b"]),
        "price": [Decimal("0.30"), None],
        "tags": [["a"], []],
        "none": [None] * 2,
    }
    pd.DataFrame(plain | odd, index=[5, 2]).to_parquet(tmp_path / "t")
    expected = as_lists(pd.DataFrame(plain)) | {"level": ["a", "b"], "price": [0.3, None], "tags": ['["a"]', "[]"]}
    assert as_lists(read_table(tmp_path / "t")) == expected | {"none": [None, None]}


def test_parts_are_read_in_order_with_their_folders_columns(tmp_path, as_lists):
    for name, y in [
        ("year=2023/part-10.parquet", [None]),
        ("year=2023/part-2.parquet", [1]),
        ("year=2024/p.parquet", [2.5]),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pd.DataFrame({"y": y}).to_parquet(tmp_path / name)
    (tmp_path / "_SUCCESS").touch()
    assert as_lists(read_table(tmp_path)) == {"y": [1, None, 2.5], "year": [2023, 2023, 2024]}

    pd.DataFrame({"z": [1]}).to_parquet(tmp_path / "z.parquet")
    with pytest.raises(InputError, match="differ in the column 'y'"):
        read_table(tmp_path)


def test_a_damaged_file_is_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read(pd.DataFrame({"y": [1]}).to_parquet()[:-9])
