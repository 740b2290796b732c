"""What a study found, as files and as the short result that the command prints."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from flows.study.folder import REPORT, RESULTS
from flows.study.plan import Plan
from ssl_core.evaluation.comparison import Comparison, compare_methods
from ssl_core.report.formats import percent, show
from ssl_core.report.study import Design, Section, render_study_report
from ssl_core.report.tables import to_csv

FIRST_COLUMNS = ["dataset", "method", "ratio", "seed", "fold", "task", "error", "labels_only_error", "seconds"]
LAST_COLUMNS = ["failure", "run_id"]
PRINTED_ROWS, PRINTED_FAILURES = 20, 5


@dataclass(frozen=True)
class Results:
    """`cells` has a row for each. `n_kept` of them come from an earlier call."""

    plan: Plan
    run_id: str
    cells: pd.DataFrame
    n_kept: int
    comparisons: list[Comparison]

    @classmethod
    def of(cls, plan: Plan, run_id: str, cells: pd.DataFrame, n_kept: int) -> Self:
        others = cells.columns.difference(FIRST_COLUMNS + LAST_COLUMNS)
        cells = cells.reindex(columns=[*FIRST_COLUMNS, *others, *LAST_COLUMNS])
        cells = cells.astype({name: "Int64" for name in ("fold", "n_labeled", "n_unlabeled") if name in cells})
        choices = plan.settings.metrics, plan.settings.baseline, plan.settings.post_hoc
        comparisons = [compare_methods(part, task, *choices) for task, part in cells.groupby("task", sort=False)]
        return cls(plan, run_id, cells, n_kept, list(filter(None, comparisons)))

    @property
    def failed(self) -> pd.DataFrame:
        return self.cells[self.cells["failure"].notna()]

    def files(self) -> dict[str, bytes]:
        """By name."""
        settings, design = self.plan.settings, _design(self.plan)
        sections = [Section(comparison, design) for comparison in self.comparisons]
        files = {
            RESULTS: to_csv(self.cells if settings.folds else self.cells.drop(columns="fold")).encode(),
            REPORT: render_study_report(settings.name, self.run_id, self.cells, design, sections).encode(),
        }
        return files | {name: content for section in sections for name, content in section.files().items()}

    def describe(self, folder: Path) -> str:
        n_cells, n_failed = len(self.cells), len(self.failed)
        n_run = n_cells - self.n_kept - n_failed
        lines = [f"{n_cells:,} cells: {n_run:,} run now, {self.n_kept:,} kept from before, {n_failed:,} failed"]
        for cell in self.failed.drop_duplicates(["dataset", "failure"]).head(PRINTED_FAILURES).itertuples():
            lines.append(f"Failed: {cell.dataset}, {cell.method}, ratio {cell.ratio}: {cell.failure}")
        for comparison in self.comparisons:
            lines += ["", _standings(comparison).head(PRINTED_ROWS).to_string()]
        return "\n".join([*lines, "", f"Outputs: {folder}: {REPORT}, {RESULTS}", f"Run: {self.run_id}"])


def _design(plan: Plan) -> Design:
    settings = plan.settings
    datasets = pd.DataFrame(
        {
            "dataset": data.name,
            "rows": data.y.count(),
            "columns": data.X.shape[1],
            "classes": data.y.nunique() if data.task == "classification" else None,
            "grouped": data.groups is not None,
            "timed": data.times is not None,
        }
        for data in plan.datasets
    )
    methods = {variant.name: variant.in_full for variant in settings.variants}
    return Design(settings.protocol, settings.folds, settings.seeds, datasets.astype({"classes": "Int64"}), methods)


def _standings(comparison: Comparison) -> pd.DataFrame:
    twins = comparison.twins
    table = pd.DataFrame(
        {
            "mean rank": comparison.errors.rank(axis=1).mean(),
            "wins/ties/losses against labels only": twins[["wins", "ties", "losses"]].astype(str).agg("/".join, axis=1),
            "worst loss": twins["worst_loss"].map(percent),
        }
    ).sort_values("mean rank", kind="stable")
    return table.map(show).rename_axis(index=None, columns=comparison.task)
