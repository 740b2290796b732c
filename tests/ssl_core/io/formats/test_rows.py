import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssl_core.errors import InputError
from ssl_core.io.formats import text as text_module

FULL = "a,b,c\n" + "1.5,2,3\n" * 20


def test_blank_cells_may_be_left_out_at_the_end_of_rows(read):
    assert read("a,b,y\n1,2\n3,4,5\n6,7\n8,9\n") == {"a": [1, 3, 6, 8], "b": [2, 4, 7, 9], "y": [None, 5, None, None]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FULL + "1.5,3\n1.5,2,3\n", "fewer cells in row 22"),
        (FULL + "1.5,2", "fewer cells in row 22"),
        ("title\n\n" + FULL + "1,5,2,3\n", "row 24 has more cells"),
        ("a,b\n1,5,2\n3,5,4\n", "row 2 has more cells"),
        ("a b c\n1 2 3\n10 20 30\n4 5\n" + "100 2 3\n" * 4, "fewer cells in row 4"),
        (FULL + '1,2,"oops\n' + "1.5,2,3\n" * 3, "opens on line 22"),
        (FULL * 20 + '1,"oops,3\n1,2,3\n1,"again,3\n', "opens on line 421"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_damaged_row_is_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_separator_may_end_each_row(read):
    assert read("a,b\n1,2,\n3,4,\n5,6\n") == {"a": [1, 3, 5], "b": [2, 4, 6]}


def test_short_rows_cannot_unfold_into_billions_of_cells(read):
    with pytest.raises(InputError, match="limit"):
        read(",".join(f"c{i}" for i in range(1000)) + "\n" + "1,2\n" * 100_000)


def test_an_inch_mark_is_no_quote(read):
    assert read('part,y\n5" pipe,1\nnut,2\n"Big" bolt,3\n')["y"] == [1, 2, 3]


@given(st.lists(st.text('ab ,;"\n', max_size=12), min_size=1, max_size=30), st.integers(1, 60))
def test_any_text_survives_wherever_the_pieces_are_cut(read, monkeypatch, texts, piece_bytes):
    monkeypatch.setattr(text_module, "PIECE", piece_bytes)
    texts, file = [f"x{text}x" for text in texts], io.StringIO()
    csv.writer(file).writerows([("n", "text", "m"), *((i, text, 0.5) for i, text in enumerate(texts))])
    assert read(file.getvalue())["text"] == texts
