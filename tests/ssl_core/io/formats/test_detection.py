import bz2
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest

from ssl_core.errors import InputError
from ssl_core.io import limits

TEXT = "city,µg/m³\nSão Paulo,1.5\nZürich,2.5\n"
COLUMNS = {"city": ["São Paulo", "Zürich"], "µg/m³": [1.5, 2.5]}


def zipped(content, names=("data/table.csv", "__MACOSX/._table.csv")):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name in names:
            file.writestr(name, content)
    return archive.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped, lambda data: pa.compress(data, "zstd", asbytes=True)]


@pytest.mark.parametrize("pack", PACKERS)
def test_compressed_files_are_known_by_their_content(read, pack):
    assert read(pack(TEXT.encode())) == COLUMNS


@pytest.mark.parametrize("pack", PACKERS)
def test_a_download_that_was_cut_short_is_refused(read, pack):
    with pytest.raises(InputError, match="cut short"):
        read(pack(TEXT.encode() * 50)[:-12])


@pytest.mark.parametrize("pack", PACKERS)
def test_a_bomb_is_refused(read, pack, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 100_000)
    with pytest.raises(InputError, match="200 times its own size"):
        read(pack(b"0" * 1_500_000))


def test_an_archive_of_two_tables_is_refused(read):
    with pytest.raises(InputError, match="holds 2 files"):
        read(zipped(TEXT, ["a.csv", "b.csv"]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_usual_encodings_need_no_option(read, encoding):
    assert read(TEXT.encode(encoding)) == COLUMNS


@pytest.mark.parametrize(
    ("names", "cell", "encoding"),
    [
        ("Город;Возраст", "Москва", "cp1251"),
        ("城市;年龄", "北京", "gbk"),
        ("城市;年齡", "台北", "big5"),
        ("都市;年齢", "東京", "cp932"),
        ("도시;나이", "서울", "cp949"),
        ("miasto;wartość", "Łódź", "cp1250"),
        ("Größe;Gewicht", "a", "cp1252"),
        ("cost (£);T (°C)", "µ", "cp1252"),
    ],
)
def test_a_spreadsheets_code_page_is_recognised(read, names, cell, encoding):
    first, second = names.split(";")
    assert read((f"{names}\n" + f"{cell};1,5\n" * 30).encode(encoding)) == {first: [cell] * 30, second: [1.5] * 30}


def test_the_first_accent_may_come_late(read):
    assert read(("a,b\n" + "plain,1\n" * 40_000 + "café,2\n").encode("cp1252"))["a"][-1] == "café"


def test_another_encoding_can_be_named(read):
    assert read("город,y\nМосква,1\n".encode("cp1251"), encoding="cp1251")["город"] == ["Москва"]
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        read(TEXT, encoding="klingon")
    with pytest.raises(InputError, match="Not all of it is utf-8"):
        read(TEXT.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\n \n", "empty"),
        (b"a,b\n", "no rows of data"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "CSV or xlsx"),
        (b"<!DOCTYPE html><html>Sign in</html>", "web page"),
    ],
)
def test_what_is_no_table_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
