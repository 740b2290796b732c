"""What a study found, as files and as the short result that the command prints."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from flows.study.folder import DIAGRAM, REPORT, RESULTS
from flows.study.settings import StudySettings
from ssl_core.evaluation.comparison import Comparison, compare_methods
from ssl_core.report.exports import to_csv, to_latex
from ssl_core.report.pages import percent, show
from ssl_core.report.study import render_diagram, render_study_report, tables_of

FIRST_COLUMNS = ["dataset", "method", "ratio", "seed", "fold", "task", "error", "labels_only_error", "seconds"]
LAST_COLUMNS = ["failure", "run_id"]
PRINTED_ROWS, PRINTED_FAILURES = 20, 5


@dataclass(frozen=True)
class Results:
    """`cells` has a row for each. `n_kept` of them come from an earlier call."""

    settings: StudySettings
    run_id: str
    cells: pd.DataFrame
    n_kept: int
    comparisons: list[Comparison]

    @classmethod
    def of(cls, settings: StudySettings, run_id: str, cells: pd.DataFrame, n_kept: int) -> Self:
        others = cells.columns.difference(FIRST_COLUMNS + LAST_COLUMNS)
        cells = cells.reindex(columns=[*FIRST_COLUMNS, *others, *LAST_COLUMNS])
        cells = cells.astype({name: "Int64" for name in ("fold", "n_labeled", "n_unlabeled") if name in cells})
        comparisons = [compare_methods(part, part["task"].iloc[0]) for _, part in cells.groupby("task", sort=False)]
        return cls(settings, run_id, cells, n_kept, list(filter(None, comparisons)))

    @property
    def failed(self) -> pd.DataFrame:
        return self.cells[self.cells["failure"].notna()]

    def files(self) -> dict[str, str]:
        """Texts by file name."""
        files = {
            RESULTS: to_csv(self.cells if self.settings.folds else self.cells.drop(columns="fold")),
            REPORT: render_study_report(self.settings.name, self.run_id, self.cells, self.comparisons),
        }
        for comparison in self.comparisons:
            for name, table in tables_of(comparison).items():
                files[f"{comparison.task}-{name}.csv"] = to_csv(table)
                files[f"{comparison.task}-{name}.tex"] = to_latex(table, bold_lowest=name.startswith("errors"))
            if comparison.ranking:
                files[f"{comparison.task}-{DIAGRAM}"] = render_diagram(comparison.ranking)
        return files

    def describe(self, folder: Path) -> str:
        n_cells, n_failed = len(self.cells), len(self.failed)
        n_run = n_cells - self.n_kept - n_failed
        lines = [f"{n_cells:,} cells: {n_run:,} run now, {self.n_kept:,} kept from before, {n_failed:,} failed"]
        for cell in self.failed.drop_duplicates(["dataset", "failure"]).head(PRINTED_FAILURES).itertuples():
            lines.append(f"Failed: {cell.dataset}, {cell.method}, ratio {cell.ratio}: {cell.failure}")
        for comparison in self.comparisons:
            lines += ["", _standings(comparison).head(PRINTED_ROWS).to_string()]
        return "\n".join([*lines, "", f"Outputs: {folder}: {REPORT}, {RESULTS}", f"Run: {self.run_id}"])


def _standings(comparison: Comparison) -> pd.DataFrame:
    twins = comparison.twins
    table = pd.DataFrame(
        {
            "mean rank": comparison.errors.rank(axis=1).mean(),
            "wins/ties/losses against its twin": twins[["wins", "ties", "losses"]].astype(str).agg("/".join, axis=1),
            "worst loss": twins["worst_loss"].map(percent),
        }
    ).sort_values("mean rank", kind="stable")
    return table.map(show).rename_axis(index=None, columns=comparison.task)
