"""The figures of a study. They tell methods apart by their markers too, so they can be printed in grey."""

from itertools import accumulate, cycle

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from ssl_core.evaluation.comparison import Comparison
from ssl_core.evaluation.ranking import Ranking
from ssl_core.report.charts import (
    INK,
    LINE_HEIGHT,
    MARKERS,
    SOFT,
    WIDTH,
    Chart,
    Scale,
    label,
    label_axes,
    look_of,
    text_width,
    wrap,
)
from ssl_core.report.formats import capitalized, metric_name
from ssl_core.report.study_tables import ratio_name

CHARTED_DATASETS = 60
DASHES = ("-", "--", "-.", ":")
NAME_WIDTH, LETTER_WIDTH, MOST_TICKS = 15, 0.064, 8
BAR_GAP = 0.06


def critical_difference(ranking: Ranking, title: str) -> Chart:
    """Demšar's diagram: the better half of the methods is named on the left. Lengths are in inches."""
    ranks, cliques, n = ranking.mean_ranks, ranking.cliques(), len(ranking.mean_ranks)
    names = [wrap(str(name), NAME_WIDTH) for name in ranks.index]
    halves = [list(range((n + 1) // 2)), list(range(n - 1, (n - 1) // 2, -1))]
    start, end = (0.14 + LETTER_WIDTH * max(text_width(names[i]) for i in half) for half in halves)
    end = WIDTH - end
    top = 0.5 if ranking.post_hoc == "nemenyi" else 0.36
    heights = [[0.07 + LINE_HEIGHT * (names[i].count("\n") + 1) for i in half] for half in halves]
    first_row = top + 0.1 + BAR_GAP * len(cliques)
    height = first_row + max(map(sum, heights))

    def place(rank: float) -> float:
        return start + 0.22 + (end - start - 0.44) * (rank - 1) / (n - 1)

    def draw(axes: Axes) -> None:
        def line(x: list[float], y: list[float], width: float = 0.7, color: str = INK) -> None:
            axes.plot(x, y, color=color, linewidth=width, solid_capstyle="round", clip_on=False)

        axes.set(position=(0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
        axes.set_axis_off()
        line([place(1), place(n)], [top, top])
        for rank in range(1, n + 1, (n - 1) // MOST_TICKS + 1):
            line([place(rank)] * 2, [top, top - 0.04])
            axes.text(place(rank), top - 0.07, str(rank), ha="center")
        if ranking.post_hoc == "nemenyi":
            if (reach := 1 + ranking.critical_difference) <= n:
                axes.plot([place(1), place(reach)], [0.22, 0.22], color=INK, linewidth=0.7, marker="|")
            axes.text(place(1), 0.14, f"Critical difference {ranking.critical_difference:.2f}")
        else:
            axes.text((start + end) / 2, 0.13, "Mean rank", ha="center")
        for half, rows, edge, way in zip(halves, heights, (start, end), (-1, 1), strict=True):
            for i, size, bottom in zip(half, rows, accumulate(rows), strict=True):
                x, y = place(ranks.iloc[i]), first_row + bottom - size / 2
                line([x, x, edge], [top, y, y], 0.6, SOFT)
                outward, inward = ("right", "left")[::-way]
                axes.text(edge + 0.05 * way, y, names[i], ha=outward, va="center", size=7.5)
                axes.text(edge, y - 0.025, f"{ranks.iloc[i]:.2f}", ha=inward, size=6, color=SOFT)
        for number, (first, last) in enumerate(cliques):
            ends = [place(ranks.iloc[first]) - 0.02, place(ranks.iloc[last]) + 0.02]
            line(ends, [top + 0.08 + BAR_GAP * number] * 2, 2.2)

    return Chart(title, draw, height)


def error_against_ratio(comparison: Comparison) -> dict[str, Chart]:
    """For each data set, with the standard deviation over its splits."""
    means, spreads = comparison.by_ratio[_best_methods(comparison)], comparison.table("error", "std")
    measure = capitalized(metric_name(comparison.metrics[0]))
    scale: Scale = "number" if comparison.task == "regression" else "percent"
    return {
        dataset: _error_bars(dataset, means.loc[dataset], spreads.loc[dataset], measure, scale)
        for dataset in comparison.errors.index[:CHARTED_DATASETS]
    }


def relative_error_against_ratio(comparison: Comparison) -> Chart:
    """All data sets at once, each in units of its own mean error, with the standard deviation between them."""
    errors = comparison.by_ratio
    units = errors.mean(axis=1).groupby("dataset").transform("mean")
    relative = errors.div(units, axis=0).fillna(1)[_best_methods(comparison)].groupby("ratio")
    measure = f"Relative {metric_name(comparison.metrics[0])}"
    return _error_bars("All data sets", relative.mean(), relative.std(), measure, "number")


def _best_methods(comparison: Comparison) -> pd.Index:
    """As many as there are markers, in the study's order."""
    ranks = comparison.errors.rank(axis=1).mean()
    return ranks.index[ranks.rank(method="first") <= len(MARKERS)]


def _error_bars(title: str, means: pd.DataFrame, spreads: pd.DataFrame, y_label: str, scale: Scale) -> Chart:
    def draw(axes: Axes) -> None:
        steps, n = np.arange(len(means)), means.shape[1]
        for number, (method, dashes) in enumerate(zip(means, cycle(DASHES))):
            x, look = steps + (number - (n - 1) / 2) * min(0.07, 0.5 / n), look_of(number)
            low, high = means[method] - spreads[method], means[method] + spreads[method]
            axes.vlines(x, low.clip(lower=0), high, color=look["color"], linewidth=0.6)
            face = "white" if number % 2 else look["color"]
            look |= {"linestyle": dashes, "linewidth": 1, "markersize": 4, "markerfacecolor": face}
            axes.plot(x, means[method], label=label(method), **look)
        label_axes(axes, "Labelled share of the training rows", y_label, y_scale=scale)
        axes.set_xticks(steps, list(map(ratio_name, means.index)))
        axes.set_xlim(-0.35, len(means) - 0.65)

    return Chart(title, draw)
