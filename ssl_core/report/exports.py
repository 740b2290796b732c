"""Tables for spreadsheets and papers, in which a user's text stays text."""

from typing import Any

import pandas as pd

from ssl_core.report.pages import is_number, show

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "\n": " "}
)


def to_csv(table: pd.DataFrame) -> str:
    """Without the index. A text that a spreadsheet would take for a formula gets an apostrophe before it."""
    texts = table.select_dtypes(exclude=["number", "bool"]).map(_defused)
    return table.assign(**texts).rename(columns=_defused).to_csv(index=False, lineterminator="\n")


def to_latex(table: pd.DataFrame, bold_lowest: bool = False) -> str:
    """A `tabular` for the booktabs package. `bold_lowest` marks each row's lowest figure, a ratio aside."""
    is_figure = [pd.api.types.is_any_real_numeric_dtype(dtype) for dtype in table.dtypes]
    cells = table.astype(object).map(_latex)
    if bold_lowest:
        figures = table.loc[:, is_figure].drop(columns="ratio", errors="ignore")
        lowest = figures.eq(figures.min(axis=1), axis=0).reindex(columns=table.columns, fill_value=False)
        cells = cells.mask(lowest, r"\textbf{" + cells + "}")
    header, *rows = (" & ".join(row) + r" \\" for row in [map(_latex, table.columns), *cells.to_numpy()])
    alignment = "".join("r" if figure else "l" for figure in is_figure)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([*lines, "\\end{tabular}\n"])


def _defused(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _latex(value: Any) -> str:
    return show(value).replace("-", "$-$") if is_number(value) and value < 0 else show(value).translate(LATEX_ESCAPES)
