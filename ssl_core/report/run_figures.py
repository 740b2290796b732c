"""The figures of a run."""

from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from ssl_core.report.charts import COLORS, INK, SOFT, Chart, label, label_axes, look_of
from ssl_core.summary import Summary
from ssl_core.utils.arrays import Array, evenly_spaced

MOST_DOTS = 1000
MAPPED_CLASSES = 10


def predicted_against_measured(truth: Array, predicted: Array, target: str) -> Chart:
    rows = evenly_spaced(len(truth), MOST_DOTS)
    ends = [min(truth[rows].min(), predicted[rows].min()), max(truth[rows].max(), predicted[rows].max())]

    def draw(axes: Axes) -> None:
        axes.plot(ends, ends, "--", color=SOFT, linewidth=0.8)
        axes.plot(truth[rows], predicted[rows], "o", color=COLORS[0], alpha=0.6, markeredgewidth=0, gid="held-out")
        label_axes(axes, f"Measured {target}", "Predicted")

    return Chart("Predicted against measured", draw, 2.6)


def class_map(points: pd.DataFrame) -> Chart:
    """`points` has `x`, `y`, `prediction` and `source`. The commonest classes have a look each, the others none."""
    sizes = points["prediction"].value_counts()
    named = sorted(sizes.index[: MAPPED_CLASSES + (len(sizes) == MAPPED_CLASSES + 1)])

    def draw(axes: Axes) -> None:
        def plot(rows: pd.DataFrame, name: str, **look: Any) -> None:
            given, blank = rows[rows["source"] == "given"], rows[rows["source"] != "given"]
            depth = 1 - len(rows) / len(points)  # a rare class lies on top
            axes.plot(blank["x"], blank["y"], ls="", ms=2.6, mew=0, alpha=0.45, zorder=2 + depth, **look)
            axes.plot(given["x"], given["y"], ls="", mec=INK, mew=0.5, zorder=3 + depth, label=label(name), **look)

        for number, name in enumerate(named):
            plot(points[points["prediction"] == name], str(name), **look_of(number))
        if n_others := len(sizes) - len(named):
            others = points[~np.isin(points["prediction"], named)]
            plot(others, f"{n_others} other classes", color="#c3c9d1", marker=".")
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set_visible(False)

    return Chart("A map of the rows", draw, 2.5)


def learning_curve(summary: Summary) -> Chart:
    """The held-out error with fewer labels than there are, and the forecast for more."""
    forecast, n, error = summary["forecast"], summary["n_labeled"], summary["metrics"]["error"]
    counts = np.union1d(np.linspace(n / 3, n + forecast["more_labels"], 40), [n])
    errors = error * (counts / n) ** -forecast["exponent"]
    ahead = counts >= n

    def draw(axes: Axes) -> None:
        margin = forecast["standard_error"] * errors
        axes.fill_between(counts, errors - margin, errors + margin, color=COLORS[0], alpha=0.13, linewidth=0)
        axes.plot(counts[counts <= n], errors[counts <= n], color=COLORS[0])
        axes.plot(counts[ahead], errors[ahead], "--", color=COLORS[0])
        for x, y, name, side in (n, error, "now", "left"), (counts[-1], errors[-1], "forecast", "right"):
            axes.plot(x, y, "o", color=COLORS[0])
            axes.annotate(name, (x, y), (0, 5), textcoords="offset points", ha=side)
        axes.set_ylim(0)
        is_rate = summary["task"] == "classification"
        label_axes(
            axes, "Labelled rows", "Error rate" if is_rate else "RMSE", "count", "percent" if is_rate else "number"
        )

    return Chart("What more labels would buy", draw, 2.0)
