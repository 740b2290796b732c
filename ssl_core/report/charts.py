"""Lay out small charts. The `chart` macro of `pieces.html` draws them as inline SVG."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, Self

import numpy as np

type Scale = Literal["number", "count", "percent", "time", "none"]
"""How an axis is labelled. A time is in seconds since 1970."""

WIDTH = 460
LEFT, RIGHT, TOP, BOTTOM = 64, 16, 10, 44
WANTED_TICKS = 5
N_COLORS = 12


@dataclass(frozen=True)
class Series:
    """Points that share a name, a colour and a mark. A series with no name stays out of the legend."""

    name: str
    x: Any
    y: Any
    mark: Literal["line", "dots", "rings", "guide"] = "line"
    color: int | None = None


@dataclass(frozen=True)
class Axis:
    """Maps values between `low` and `high` to pixels between `start` and `end`."""

    label: str
    scale: Scale
    low: float
    high: float
    start: float
    end: float

    @classmethod
    def covering(cls, values: np.ndarray, label: str, scale: Scale, start: float, end: float) -> Self:
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        margin = 0.05 * (high - low)
        if margin <= 1e-12 * abs(high):
            margin = {"count": 1.0, "time": 3600.0}.get(scale, 0.1 * abs(high) or 0.1)
        return cls(label, scale, low - margin, high + margin, start, end)

    def place(self, values: Any) -> Any:
        share = (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)
        return (self.start + share * (self.end - self.start)).round(1).tolist()

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Round values, as (pixel, text)."""
        if self.scale == "none":
            return []
        if self.scale == "time":
            return self._labeled(np.linspace(self.low, self.high, 9)[1::2], self._time)
        rough = (self.high - self.low) / WANTED_TICKS
        steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
        step = max(steps[np.abs(np.log(steps / rough)).argmin()], self.scale == "count")
        values = np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) * step
        return self._labeled(values, lambda value: f"{100 * value:z.6g}%" if self.scale == "percent" else _short(value))

    def _labeled(self, values: np.ndarray, text: Callable[[float], str]) -> list[tuple[float, str]]:
        return list(zip(self.place(values), map(text, values), strict=True))

    def _time(self, seconds: float) -> str:
        style = "%d %b %Y" if self.high - self.low > 5 * 86_400 else "%d %b %H:%M"
        return datetime.fromtimestamp(seconds, UTC).strftime(style)


@dataclass(frozen=True)
class Drawn:
    """A series in pixels."""

    name: str
    mark: str
    color: int
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: list[Drawn]
    height: int
    width: int = WIDTH


def chart(
    title: str,
    series: Sequence[Series],
    x_label: str = "",
    y_label: str = "",
    *,
    x_scale: Scale = "number",
    y_scale: Scale = "number",
    height: int = 250,
) -> Chart:
    """Fit axes around all the series. Points with a missing coordinate are left out."""
    points = [np.array([one.x, one.y], dtype=float).reshape(2, -1) for one in series]
    points = [xy[:, np.isfinite(xy).all(axis=0)] for xy in points]
    all_x, all_y = np.hstack([np.empty((2, 0)), *points])
    x = Axis.covering(all_x, x_label, x_scale, RIGHT if y_scale == "none" else LEFT, WIDTH - RIGHT)
    y = Axis.covering(all_y, y_label, y_scale, height - (TOP if x_scale == "none" else BOTTOM), TOP)
    drawn = [
        Drawn(
            one.name,
            one.mark,
            (number if one.color is None else one.color) % N_COLORS,
            list(zip(x.place(xy[0]), y.place(xy[1]), strict=True)),
        )
        for number, (one, xy) in enumerate(zip(series, points, strict=True))
    ]
    return Chart(title, x, y, drawn, height)


def _short(value: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if 1e4 <= abs(value) < 1e12 and abs(value) >= size:
            return f"{value / size:.6g}{suffix}"
    return f"{value:z.6g}"
