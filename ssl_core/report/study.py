"""A study's `report.html`, and the tables and the diagram that it exports."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.evaluation.comparison import Comparison
from ssl_core.evaluation.ranking import SIGNIFICANCE, Ranking
from ssl_core.report.charts import N_COLORS, Chart, Series, chart
from ssl_core.report.pages import percent, render_page

SHOWN_ROWS = 200
CHARTED_DATASETS = 60
AXIS_WIDTH, CHARACTER_WIDTH, LONGEST_NAME, MOST_TICKS = 400, 7.5, 60, 15


@dataclass(frozen=True)
class Diagram:
    """A critical-difference diagram, in pixels: the better half of the methods is named on the left."""

    width: float
    axis: tuple[float, float]
    ticks: list[tuple[float, int]]
    methods: list[tuple[float, str]]
    cliques: list[tuple[float, float]]

    @classmethod
    def of(cls, ranking: Ranking) -> Diagram:
        ranks, n = ranking.mean_ranks, len(ranking.mean_ranks)
        labels = [f"{name[:LONGEST_NAME]} ({rank:.2f})" for name, rank in ranks.items()]
        left, right = (CHARACTER_WIDTH * max(map(len, half)) + 30 for half in np.array_split(labels, 2))

        def place(rank: float) -> float:
            return round(left + AXIS_WIDTH * (rank - 1) / (n - 1), 1)

        return cls(
            width=left + AXIS_WIDTH + right,
            axis=(left, left + AXIS_WIDTH),
            ticks=[(place(rank), rank) for rank in range(1, n + 1, n // MOST_TICKS + 1)],
            methods=list(zip(map(place, ranks), labels, strict=True)),
            cliques=[(place(ranks.iloc[first]), place(ranks.iloc[last])) for first, last in ranking.cliques()],
        )


def render_study_report(title: str, run_id: str, cells: pd.DataFrame, comparisons: list[Comparison]) -> str:
    """`cells` is the content of `results.csv`."""
    failed = cells[cells["failure"].notna()]
    failures = failed.groupby(["dataset", "method", "failure"], sort=False).size().rename("cells").reset_index()
    sections = [
        {
            "comparison": comparison,
            "diagram": comparison.ranking and Diagram.of(comparison.ranking),
            "tables": tables_of(comparison),
            "twins": _twins_in_words(comparison.twins),
            "charts": _error_against_ratio(comparison),
        }
        for comparison in comparisons
    ]
    return render_page(
        "study.html",
        title=title,
        run_id=run_id,
        cells=cells,
        n_failed=len(failed),
        failures=failures,
        sections=sections,
        significance=SIGNIFICANCE,
        most_rows=SHOWN_ROWS,
    )


def render_diagram(ranking: Ranking) -> str:
    return render_page("critical_difference.svg", diagram=Diagram.of(ranking))


def tables_of(comparison: Comparison) -> dict[str, pd.DataFrame]:
    """By the name of their files. None has an index that matters."""
    tables = {"errors": comparison.errors, "errors-by-ratio": comparison.by_ratio, "twins": comparison.twins}
    tables = {name: table.reset_index() for name, table in tables.items()}
    if ranking := comparison.ranking:
        tables |= {"ranks": ranking.mean_ranks.rename("mean_rank").reset_index(), "pairs": ranking.pairs}
    return tables


def _twins_in_words(twins: pd.DataFrame) -> pd.DataFrame:
    lost = twins.dropna(subset="worst_dataset")
    return pd.DataFrame(
        {
            **{name.capitalize(): twins[name] for name in ("wins", "ties", "losses")},
            "Median gain": twins["median_gain"].map(lambda gain: percent(gain, signed=True)),
            "Worst loss": twins["worst_loss"].map(percent),
            "Where": pd.Series(
                {row.Index: f"{row.worst_dataset}, R = {row.worst_ratio:g}" for row in lost.itertuples()}
            ),
        },
        twins.index,
    )


def _error_against_ratio(comparison: Comparison) -> list[Chart]:
    """For as many of the best methods as there are colours."""
    methods = comparison.errors.rank(axis=1).mean().nsmallest(N_COLORS).index
    is_regression = comparison.task == "regression"
    return [
        chart(
            dataset,
            [Series(method, errors.index, errors[method]) for method in methods],
            "share of the training rows that are labelled (R)",
            "RMSE" if is_regression else "error rate",
            x_scale="percent",
            y_scale="number" if is_regression else "percent",
        )
        for dataset in comparison.errors.index[:CHARTED_DATASETS]
        for errors in [comparison.by_ratio.loc[dataset]]
    ]
