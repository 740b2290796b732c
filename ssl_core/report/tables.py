"""Tables for pages, papers and spreadsheets, in all of which a user's text stays text."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import pandas as pd

from ssl_core.report.formats import is_number, show

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
HEADING_WIDTH = 14
LATEX_ESCAPES = str.maketrans(
    dict.fromkeys(map(chr, [*range(32), 127]), " ")
    | {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "’": "'"}
    | {"±": r"$\pm$", "²": "$^2$", "≤": r"$\leq$", "≥": r"$\geq$", "−": "$-$"}
)
LONE_GREEK_LETTER = re.compile(r"(?<![Ά-ώ])[α-ξπρσ-ωΓΔΘΛΞΠΣΦΨΩ](?![Ά-ώ])")


class Entry(NamedTuple):
    """What a cell shows."""

    text: str
    spread: str = ""
    is_best: bool = False


@dataclass(frozen=True)
class Table:
    """As a reader sees it. The first column names the rows, and figures stand to the right."""

    headings: list[str]
    rows: list[list[Entry]]
    is_figure: list[bool]
    caption: str = ""

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str = "") -> Self:
        """Without the index. A column holds figures if it has a number or an `Entry`."""
        cells = frame.astype(object).to_numpy()
        is_figure = [any(map(_is_figure, column)) for column in cells.T]
        rows = [[cell if isinstance(cell, Entry) else Entry(show(cell)) for cell in row] for row in cells]
        return cls([str(name) for name in frame.columns], rows, is_figure, caption)

    def without_repeats(self) -> Self:
        """A name that the row above has too is left out."""
        above = [None, *(row[0] for row in self.rows)]
        rows = [
            [Entry("") if row[0] == name else row[0], *row[1:]] for row, name in zip(self.rows, above, strict=False)
        ]
        return replace(self, rows=rows)

    def to_latex(self) -> str:
        """A `tabular` for the booktabs package, below its caption as a comment.

        A name that several rows share stands on a line above them, so that it takes no width.
        """
        first = 0 if all(row[0].text for row in self.rows) else 1
        sides = ["r" if is_figure else "l" for is_figure in self.is_figure[first:]]
        body: list[str] = []
        for row in self.rows:
            cells = list(map(_latex_entry, row, self.is_figure, strict=True))
            if first and row[0].text:
                body.append(
                    r"\addlinespace" * bool(body) + rf"\multicolumn{{{len(sides)}}}{{l}}{{\emph{{{cells[0]}}}}} \\"
                )
            body.append(" & ".join(cells[first:]) + r" \\")
        lines = [
            f"% {to_latex_text(self.caption)}",
            rf"{{\small\setlength{{\tabcolsep}}{{4pt}}\begin{{tabular}}{{{''.join(sides)}}}",
            r"\toprule",
            " & ".join(map(_latex_heading, self.headings[first:], sides, strict=True)) + r" \\",
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
        ]
        return "\n".join(lines) + "\n"


def to_csv(table: pd.DataFrame) -> str:
    """Without the index. A text that a spreadsheet would take for a formula gets an apostrophe before it."""
    texts = table.select_dtypes(exclude=["number", "bool"]).map(_defused)
    return table.assign(**texts).rename(columns=_defused).to_csv(index=False, lineterminator="\n")


def to_latex_text(text: str) -> str:
    """A Greek letter that stands alone, as in α=0.1, becomes a symbol that pdfLaTeX has."""

    def symbol(match: re.Match[str]) -> str:
        name = unicodedata.name(match[0]).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name.title() if match[0].isupper() else name}$"

    return LONE_GREEK_LETTER.sub(symbol, text.translate(LATEX_ESCAPES))


def _is_figure(cell: Any) -> bool:
    return isinstance(cell, Entry) or (is_number(cell) and pd.notna(cell))


def _defused(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _latex_heading(heading: str, side: str) -> str:
    lines = textwrap.wrap(heading, HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
    stack = r" \\ ".join(map(to_latex_text, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}" if len(lines) > 1 else stack


def _latex_entry(entry: Entry, is_figure: bool) -> str:
    text = to_latex_text(entry.text.replace("-", "−") if is_figure else entry.text)
    text = rf"\textbf{{{text}}}" if entry.is_best else text
    return text + rf"{{\scriptsize\,$\pm$\,{to_latex_text(entry.spread)}}}" * bool(entry.spread)
