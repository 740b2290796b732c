import pytest

from ssl_core.io.options import ReadOptions
from ssl_core.io.reading import open_table


@pytest.fixture
def save(tmp_path):
    """Text or bytes as a file."""

    def save(content, name="table"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def load(save):
    """The table in a file with this content."""
    return lambda content, **options: open_table(save(content), ReadOptions.of(**options))


@pytest.fixture
def read(load):
    """Its columns as lists, with None for a blank."""
    return lambda content, **options: _as_lists(load(content, **options).frame)


@pytest.fixture
def as_lists():
    return _as_lists


def _as_lists(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")
