import pytest

from ssl_core.errors import InputError
from ssl_core.io.formats import json_lines

LINES = ['{"id": "007", "x": 1, "at": {"site": "a"}}', '{"x": "2.5", "id": 8, "y": true}', '{"x": null, "y": [1]}']
TABLE = {"id": ["007", "8", None], "x": [1, 2.5, None], "at.site": ["a", None, None], "y": [None, "True", "[1]"]}


@pytest.mark.parametrize("block_rows", [1, 2, 100])
def test_keys_and_types_may_vary_from_row_to_row(read, monkeypatch, block_rows):
    monkeypatch.setattr(json_lines, "BLOCK_ROWS", block_rows)
    assert read("\n\n".join(LINES)) == read(f"[{','.join(LINES)}]") == TABLE


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"x": ', "Line 2 is not valid"),
        ("[1]", "Row 2"),
        ("[" * 101 + "]" * 101, "nested"),
        pytest.param("[" * 999_999, "nested", id="deep"),
    ],
)
def test_a_damaged_line_is_refused(read, line, cause):
    with pytest.raises(InputError, match=cause):
        read('{"x": 1}\n' + line)
