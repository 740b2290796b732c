"""Matplotlib figures, one column of a paper wide. The same one goes into a page, a notebook, a PDF and an SVG."""

import io
import logging
import textwrap
import threading
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np
from markupsafe import Markup
lazy import matplotlib as mpl
lazy from matplotlib import dates, font_manager, ticker
lazy from matplotlib.axes import Axes
lazy from matplotlib.axis import Axis
lazy from matplotlib.figure import Figure
lazy from matplotlib.layout_engine import TightLayoutEngine
lazy from matplotlib.text import Text

type Draw = Callable[[Axes], None]
type Scale = Literal["number", "count", "percent", "time"]
"""How an axis is labelled. A time is in seconds since 1970."""

WIDTH, LOW_HEIGHT, LINE_HEIGHT = 3.4, 1.8, 0.135  # inches
LEGEND_WIDTH, HANDLE_WIDTH, LABEL_WIDTH = 54, 8, 42  # letters
FONT = "DejaVu Sans"  # it comes with Matplotlib
INK, SOFT, RULE = "#1b2330", "#5b6675", "#e1e5eb"  # style.css swaps these three in the dark
COLORS = (
    *("#2563c9", "#e08214", "#1a9163", "#cc3f57", "#8c62cf", "#7d8794"),
    *("#1fb5cc", "#9a6b4f", "#e383c6", "#a5a21c", "#a3207f", "#7cbf55"),
)
MARKERS = "os^DvPX<>*hp"
STYLE: dict[Any, Any] = {
    "font.family": [FONT, "sans-serif"],
    "font.sans-serif": [FONT],
    "font.size": 8,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": SOFT,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 8,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.borderpad": 0,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "savefig.transparent": True,
    "svg.fonttype": "none",  # text stays text, which a browser can set in any script
    "svg.hashsalt": "fewlabel",
    "pdf.fonttype": 42,  # publishers refuse Type 3
}
UNDATED = {"svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]), "pdf": {"CreationDate": None}}

_styling = threading.Lock()  # Matplotlib's settings belong to the whole process


@dataclass(frozen=True)
class Chart:
    """`draw` fills the axes when a file is asked for. What it labels goes into a legend. `height` is in inches."""

    title: str
    draw: Draw
    height: float = 2.2

    @cached_property
    def svg(self) -> bytes:
        return self._render("svg")

    @cached_property
    def pdf(self) -> bytes:
        return self._render("pdf")

    @property
    def inline(self) -> Markup:
        """The SVG as an element of a page. Matplotlib has escaped its texts."""
        return Markup(self.svg[self.svg.index(b"<svg") :].decode())

    def _render(self, kind: str) -> bytes:
        with _styling, mpl.rc_context(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            mpl.rcdefaults()
            mpl.rcParams.update(STYLE)
            figure = Figure((WIDTH, self.height))
            self.draw(axes := figure.add_subplot())
            below = _add_legend(figure, axes)
            if kind == "pdf":
                _use_fonts_that_have_the_letters(figure)
            if axes.axison:  # laid out once here, which takes half the time of leaving it to `savefig`
                TightLayoutEngine(pad=0.4, rect=(0, below, 1, 1)).execute(figure)
            figure.savefig(file := io.BytesIO(), format=kind, metadata=UNDATED[kind])
        return file.getvalue()


@dataclass(frozen=True)
class Series:
    """Points that share a name and a look. A series with no name stays out of the legend."""

    name: str
    x: Any
    y: Any
    mark: Literal["line", "guide"] = "line"


def chart(
    title: str,
    series: Sequence[Series],
    x_label: str = "",
    *,
    x_scale: Scale = "number",
    y_scale: Scale = "number",
) -> Chart:
    """Lines, without the points that lack a value."""

    def draw(axes: Axes) -> None:
        for number, one in enumerate(series):
            points = np.array([one.x, one.y], dtype=float).reshape(2, -1)
            x, y = points[:, np.isfinite(points).all(axis=0)]
            look = {"color": SOFT, "linestyle": "--", "linewidth": 0.9} if one.mark == "guide" else look_of(number)
            axes.plot(x.astype("M8[s]") if x_scale == "time" else x, y, label=label(one.name), **look)
        label_axes(axes, x_label, "", x_scale, y_scale)

    return Chart(title, draw, LOW_HEIGHT)


def look_of(number: int) -> dict[str, Any]:
    """A colour and a marker. The marker alone tells series apart in grey."""
    return {"color": COLORS[number % len(COLORS)], "marker": MARKERS[number % len(MARKERS)]}


def label_axes(axes: Axes, x_label: str, y_label: str, x_scale: Scale = "number", y_scale: Scale = "number") -> None:
    axes.set(xlabel=wrap(x_label, LABEL_WIDTH), ylabel=wrap(y_label, 28))
    axes.grid(axis="y")
    _set_ticks(axes.xaxis, x_scale)
    _set_ticks(axes.yaxis, y_scale)


def label(name: str) -> str:
    """A name for the legend, which would leave out one that starts with an underscore."""
    return "\N{ZERO WIDTH SPACE}" * name.startswith("_") + name


def wrap(text: str, width: int) -> str:
    """Whole, on as many lines as it takes, and without the control characters that XML forbids."""
    text = "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)
    return textwrap.fill(text, max(width * len(text) // max(text_width(text), 1), 1))


def text_width(text: str) -> int:
    """Of the longest line, in Latin letters."""
    return max(sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line) for line in text.split("\n"))


def _set_ticks(axis: Axis, scale: Scale) -> None:
    if scale == "time":
        axis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=5))
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))
        return
    whole = scale == "count"
    axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2))
    factor, unit = (100, "%") if scale == "percent" else (1, "")
    axis.set_major_formatter(lambda value, _: f"{factor * value:z,.10g}{unit}".replace("-", "−"))


def _add_legend(figure: Figure, axes: Axes) -> float:
    """The figure grows to hold it. Returns its share of the height."""
    handles, names = axes.get_legend_handles_labels()
    if not names:
        return 0.0
    names = [wrap(name, LABEL_WIDTH) for name in names]
    widths = np.array([text_width(name) + HANDLE_WIDTH for name in names])
    fitting = [n for n in range(1, min(len(names), 5) + 1) if sum(map(max, np.array_split(widths, n))) <= LEGEND_WIDTH]
    n_columns = max(fitting, default=1)
    legend = figure.legend(handles, names, loc="lower center", ncols=n_columns, borderaxespad=0.3)
    height = legend.get_window_extent().height / figure.dpi + LINE_HEIGHT / 2
    figure.set_figheight(figure.get_figheight() + height)
    return height / figure.get_figheight()


def _use_fonts_that_have_the_letters(figure: Figure) -> None:
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily([FONT, *sorted({_font_with(letter) for letter in text.get_text()} - {FONT})])


@cache
def _font_with(letter: str) -> str:
    """The first installed font that has it."""
    upright = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    for font in sorted(upright, key=lambda font: (font.name != FONT, "Sans" not in font.name, font.name)):
        if not font.name.startswith("Last Resort") and font_manager.get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    if letter.isalpha():
        _report_missing_font(unicodedata.name(letter, "such").split()[0])
    return FONT


@cache
def _report_missing_font(script: str) -> None:
    message = "No installed font has %s letters, so the PDF figures show boxes for them. The SVG figures are whole."
    logging.getLogger(__name__).warning(message, script)
