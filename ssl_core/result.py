"""What `fill` returns, and what a run writes its outputs from."""

import os
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.errors import as_keywords, in_python_terms
from ssl_core.evaluation.assessment import Assessment
from ssl_core.evaluation.label_next import N_PICKS
from ssl_core.evaluation.means import COLUMNS
from ssl_core.io.frames import is_frame
from ssl_core.io.names import unique_names
from ssl_core.io.sources import open_data
from ssl_core.io.writing import FILE_COLUMN, joined
from ssl_core.persistence.archive import save_model
from ssl_core.preprocessing.columns import LeftOut
from ssl_core.serving import ServedModel, side_by_side
from ssl_core.stages import History, Inputs
from ssl_core.summary import Summary, mean_note, means_of, summaries, summarize
lazy from ssl_core.report.run import render_notebook_view, render_run_report
lazy from ssl_core.report.wording import in_columns, summary_lines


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
    def label_next(self) -> pd.DataFrame:
        tables = {name: _rows_to_label(self.inputs, assessment) for name, assessment in self._by_name.items()}
        if len(tables) == 1:
            return tables.popitem()[1]
        stacked = pd.concat(tables.values(), ignore_index=True)
        stacked.insert(0, "target", np.repeat(list(tables), [len(of) for of in tables.values()]), allow_duplicates=True)
        return stacked

    @cached_property
    def summary(self) -> Summary:
        summary = summarize(self.inputs, self.assessments, self.run_id)
        for of in summaries(summary) if self.run_id is None else ():
            of |= {key: list(map(as_keywords, of[key])) for key in ("reading_notes", "column_notes", "left_out")}
        return summary

    @in_python_terms()
    def mean(self, by: str | None = None) -> pd.DataFrame:
        """The target's mean over all rows, or each class's share, with an interval that allows for the model's errors.

        Parameters
        ----------
        by : str, optional
            A column, to give a mean for each of its values.

        Returns
        -------
        DataFrame
            `mean`, `lower` and `upper`, and the interval from labels alone. The index holds the target if there are
            several, the group, and the class. Where no valid interval exists, it is NaN, and a warning says why.
        """
        tables = {name: means_of(self.inputs, assessment, by) for name, assessment in self._by_name.items()}
        for assessment in self.assessments:
            if not assessment.sample.is_valid:
                warnings.warn(mean_note(assessment.sample) or "", stacklevel=3)
        if len(tables) == 1:
            return tables.popitem()[1]
        keys = ["class"] if by is None else [by, "class"]
        stacked = pd.concat([_flat(of, keys).assign(target=name) for name, of in tables.items()])
        return stacked.set_index(["target", *(key for key in keys if key == by or stacked[key].notna().any())]).filter(
            COLUMNS
        )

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
        return render_run_report(self)

    def _repr_html_(self) -> str:
        return render_notebook_view(self)

    def __repr__(self) -> str:
        return in_columns(summary_lines(self.summary))

    @property
    def _by_name(self) -> dict[str, Assessment]:
        return {target.name: found for target, found in zip(self.inputs.targets, self.assessments, strict=True)}


def _flat(means: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return means.reset_index().reindex(columns=[*keys, *COLUMNS])


def _rows_to_label(inputs: Inputs, assessment: Assessment) -> pd.DataFrame:
    """With each row's number in the user's sheet, its identifiers, and what the model expects of it."""
    ranks = assessment.answers["label_next"].dropna().nsmallest(N_PICKS)
    rows, table = ranks.index.to_numpy(), inputs.table
    columns = assessment.predictor.estimator.encoder_.columns
    names = [of.name for of in columns if of.kind == "identifier" and of.left_out != LeftOut.EARLIER_ANSWER]
    expected = assessment.answers.iloc[rows].filter(["prediction", "lower", "upper", "confidence"])
    ours = pd.DataFrame({"label_next": ranks.to_numpy(int), "row": table.rows[rows]}, rows)
    if table.files is not None:
        ours[FILE_COLUMN] = table.files[rows]
    own = table.frame[names].iloc[rows].set_axis(unique_names(names, [*ours, *expected]), axis=1)
    return pd.concat([ours, own, expected], axis=1).reset_index(drop=True)
