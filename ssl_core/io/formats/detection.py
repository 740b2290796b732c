"""Tell a file's format from its content, since names and suffixes mislead."""

import re
from pathlib import Path

from ssl_core.errors import InputError
from ssl_core.io.formats import arff, json_lines, libsvm
from ssl_core.io.formats.delimited import open_delimited
from ssl_core.io.formats.parquet import open_parquet
from ssl_core.io.formats.unpacking import as_utf8, first_lines, unpack
from ssl_core.io.formats.workbook import is_workbook, open_workbook
from ssl_core.io.options import ReadOptions
from ssl_core.io.table import WORKBOOK, Source

_MARKUP = re.compile(r"\s*(<\?xml|<!doctype|<html|<table|%PDF-|\{\\rtf)", re.IGNORECASE)


def open_source(path: Path, options: ReadOptions, scratch: Path) -> Source:
    """`scratch` is a folder for working copies, which must last as long as the source is in use."""
    notes: list[str] = []
    if path.is_dir():
        source = open_parquet(path)
    else:
        if not is_workbook(path):
            path = unpack(path, scratch, notes)
        source = _open_file(path, options, scratch, notes)
    if options.sheet is not None and source.format != WORKBOOK:
        raise InputError(f"It is {source.format}, which has no sheets. Leave out --sheet.")
    source.notes[:0] = notes
    return source


def _open_file(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Source:
    if is_workbook(path):
        return open_workbook(path, options)
    with path.open("rb") as file:
        if re.match(rb"PAR1[\x00-\x1f]", file.read(5)):
            return open_parquet(path)
    path = as_utf8(path, options.encoding, scratch, notes)
    lines = first_lines(path)
    start = "".join(lines)
    if not start.strip():
        raise InputError("It is empty.")
    if _MARKUP.match(start):
        raise InputError("It is a web page or a document, and not a table. Save the table as CSV or xlsx.")
    if arff.is_arff(lines):
        return arff.open_arff(path, scratch)
    if json_lines.is_json(start):
        return json_lines.open_json(path, start)
    if libsvm.is_libsvm(lines):
        return libsvm.open_libsvm(path)
    return open_delimited(path, lines, options, scratch)
