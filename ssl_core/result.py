"""What `fill` returns, and what a run writes its outputs from."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ssl_core.errors import in_python_terms
from ssl_core.evaluation.assessment import Assessment
from ssl_core.evaluation.splits import Split
from ssl_core.io.frames import is_frame
from ssl_core.io.sources import open_data
from ssl_core.io.writing import joined
from ssl_core.persistence.archive import FORMAT_VERSION, save_model
from ssl_core.preprocessing.target_column import TargetColumn
from ssl_core.serving import ServedModel, side_by_side
from ssl_core.stages import History, Inputs
lazy from ssl_core.report.run import render_run_report

type Summary = dict[str, Any]


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A filled table, how far to trust it, and the model that filled it.

    Attributes
    ----------
    predictions : DataFrame
        The rows and columns of `predictions.csv`, as the kind of frame that was given, with its index.
    summary : dict
        The content of `summary.json`.
    label_next : DataFrame
        The rows to measure next, in order.
    inputs, assessments, histories
        The table and the settings; and for each of `inputs.targets`, its assessment and its metrics by iteration.
    run_id : str or None
        The MLflow run, if a flow made this.
    """

    inputs: Inputs
    assessments: tuple[Assessment, ...]
    histories: tuple[History, ...]
    run_id: str | None = None

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The columns that are added to the input."""
        return side_by_side({name: assessment.answers for name, assessment in self._by_name.items()})

    @cached_property
    def predictions(self) -> Any:
        return joined(self.inputs.table, self.answers)

    @cached_property
    def model(self) -> ServedModel:
        predictors = {name: assessment.predictor for name, assessment in self._by_name.items()}
        return ServedModel(predictors, self.inputs.settings.read_options.missing)

    @cached_property
    def summary(self) -> Summary:
        inputs = self.inputs
        shared = {
            "format": FORMAT_VERSION,
            "run_id": self.run_id,
            "data": inputs.table.name,
            "fingerprint": inputs.fingerprint,
            "method": str(inputs.settings.method),
            "reading_notes": list(inputs.table.notes),
        }
        parts = zip(inputs.targets, inputs.splits, self.assessments, strict=True)
        targets = {target.name: shared | _summarize(target, split, found) for target, split, found in parts}
        return shared | {"targets": targets} if len(targets) > 1 else targets.popitem()[1]

    @in_python_terms()
    def predict(self, rows: Any) -> Any:
        """For a frame or a file of new rows: `prediction`, then `lower` and `upper`, or `confidence` and `p_CLASS`."""
        if not is_frame(rows):
            rows = open_data(rows, self.inputs.settings.read_options).frame
        return self.model.predict(rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, for `load_model` and `fewlabel predict`."""
        save_model(self.model, path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the report, as one HTML file."""
        Path(path).expanduser().write_text(self.report_html(), encoding="utf-8")

    def report_html(self) -> str:
        return render_run_report(
            title=self.inputs.table.name,
            summary=summaries(self.summary)[0],
            history=self.histories[0],
            split=self.inputs.splits[0],
            assessment=self.assessments[0],
        )

    @property
    def _by_name(self) -> dict[str, Assessment]:
        return {target.name: found for target, found in zip(self.inputs.targets, self.assessments, strict=True)}


def summaries(summary: Summary) -> list[Summary]:
    """That of each target, however many there are."""
    return list(summary["targets"].values()) if "targets" in summary else [summary]


def _summarize(target: TargetColumn, split: Split, assessment: Assessment) -> Summary:
    estimator, y = assessment.predictor.estimator, split.y_train
    views = assessment.description.get("Views")
    return {
        "target": target.name,
        "task": target.task,
        "task_reason": target.reason,
        "n_labeled": int(y.notna().sum()),
        "n_unlabeled": int(y.isna().sum()),
        "iterations": estimator.n_iter_,
        "stop_reason": estimator.stop_reason_,
        "verdict": assessment.verdict.outcome,
        "verdict_sentence": assessment.verdict.sentence,
        "notes": assessment.notes,
        "left_out": [f"{column.name} ({column.reason})" for column in estimator.encoder_.columns if not column.used],
        "views": views if isinstance(views, str) else None,
        "scored_by": "cross-validation" if split.ratio is None else "test rows",
        "metrics": {name: value if math.isfinite(value) else None for name, value in assessment.metrics.items()},
    }
