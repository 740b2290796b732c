"""Write CSV as the user's spreadsheet saves it, with each cell as it was typed."""

import shutil
from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ssl_core.io import buffers, cells
from ssl_core.io.formats.objects import MIXED, as_text
from ssl_core.io.table import CsvStyle
from ssl_core.utils.parallel import thread_count, thread_map

_OPERAND = r'([\w.,$:%]+|"[^"]*")'
_FORMULA = "|".join(
    rf"^\s*{form}"
    for form in [
        "=.",
        r"[-+@].*[A-Za-z][\w.]*\(|^\s*[-+@]\s*[A-Za-z][\w.]*\s+\(",  # a function
        r"[-+@].*(\|.*!|!\$?[A-Za-z]{1,3}\$?\d|\[.*\].*!)",  # another program, sheet or file
        r"[-+@][-+@=\s(]*\$?[A-Za-z]{1,3}\$?\d+[)\s]*$",  # another cell
        rf"[-+@][-+=\s(]*{_OPERAND}([)\s]*[-+*/^&=<>]+[\s(]*{_OPERAND})+[)\s]*$",  # arithmetic
    ]
)
"""What a spreadsheet would calculate on opening the file. ``-ve``, ``@ann`` and ``+1 (555) 123-4567`` it would not."""
_SIGNED_NUMBER = r"^\s*[-+]\d*[.,]?\d*[eE][-+]\d+\s*$"


def write_csv(path: Path, runs: Iterable[Sequence[pa.Array]], style: CsvStyle, decimal: str) -> list[str]:
    """Each run is some rows, by column. Arrow's writer would put quotes around every cell, since to it all are text."""
    separator, line_end, nothing = (
        pa.scalar(text, pa.large_string()) for text in (style.separator, style.line_end, "")
    )

    def lines_of(columns: Sequence[pa.Array]) -> tuple[bytes, int]:
        fields, counts = zip(*(_field(column, style.separator, decimal) for column in columns), strict=True)
        fields = tuple(field.cast(pa.large_string()) for field in fields)
        lines = pc.binary_join_element_wise(*fields, separator, null_handling="replace")
        return buffers.content(pc.binary_join_element_wise(lines, nothing, line_end)), sum(counts)

    n_guarded, is_ascii = 0, True
    with path.open("wb") as file:
        file.write(f"sep={style.separator}{style.line_end}".encode() * style.names_separator)
        for some in batched(runs, thread_count(), strict=False):
            for content, count in thread_map(lines_of, some):
                file.write(content)
                n_guarded, is_ascii = n_guarded + count, is_ascii and content.isascii()
    if style.encoding != "utf-8" and not (is_ascii and style.encoding == "ascii"):
        try:
            _recode(path, style.encoding)
        except UnicodeEncodeError:  # by this mark, a spreadsheet in any country knows UTF-8
            _recode(path, "utf-8-sig")
    cells_were = (
        "1 cell that a spreadsheet would run as a formula has"
        if n_guarded == 1
        else (f"{n_guarded:,} cells that a spreadsheet would run as formulas have")
    )
    return [f"{cells_were} an apostrophe in front, to stay text."] * bool(n_guarded)


def _field(column: pa.Array | pa.ChunkedArray, separator: str, decimal: str) -> tuple[cells.Cells, int]:
    """The cells as they stand in the file, and how many of them are guarded."""
    text, n_guarded = as_text(column), 0
    if decimal == "," and pa.types.is_floating(column.type):
        text = pc.replace_substring(text, ".", ",")
    elif decimal == "," and column.type == MIXED:
        text = pc.if_else(pc.is_valid(pc.struct_field(column, "number")), pc.replace_substring(text, ".", ","), text)
        text = as_text(text)
    content = buffers.content(text)
    odd = content.translate(None, b"0123456789." + b"," * (separator != ","))
    if not odd.strip(b"-") and len(odd) == (buffers.byte_at(text, 0) == ord("-")).sum():
        return text, 0  # plain numbers
    if any(sign in odd for sign in b"=+-@") and (formula := cells.matches(text, f"(?s){_FORMULA}")).any():
        formula = formula & ~cells.matches(text, _SIGNED_NUMBER)
        text, n_guarded = pc.if_else(formula, pc.replace_substring_regex(text, "(?s)^(.)", r"'\1"), text), formula.sum()
    if any(sign in content for sign in b',"\r\n;\t|'):  # a spreadsheet may split at other marks than ours
        quoted = pc.replace_substring_regex(pc.replace_substring(text, '"', '""'), "(?s)^(.+)$", r'"\1"')
        text = pc.if_else(cells.matches(text, f'["\r\n;\t{separator}]|, *[-+=@]'), quoted, text)
    return text, int(n_guarded)


def _recode(path: Path, encoding: str) -> None:
    other = path.with_name(f"{path.name}.recoded")
    try:
        with path.open(encoding="utf-8", newline="") as source, other.open("w", encoding=encoding, newline="") as copy:
            shutil.copyfileobj(source, copy)
        other.replace(path)
    finally:
        other.unlink(missing_ok=True)
