"""The content of `summary.json`: the facts from which the report, the command and a notebook all speak."""

import json
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.evaluation.assessment import Assessment
from ssl_core.evaluation.learning_curve import forecast_error
from ssl_core.evaluation.means import Sample
from ssl_core.evaluation.scores import losses
from ssl_core.evaluation.splits import Split
from ssl_core.evaluation.verdict import beats_guessing, level_of
from ssl_core.io.table import listed_rows
from ssl_core.persistence.archive import FORMAT_VERSION
from ssl_core.preprocessing.target_column import TargetColumn
from ssl_core.registry import method_name
from ssl_core.report.formats import listed, metric_name, percent, rounded
from ssl_core.stages import Inputs

type Summary = dict[str, Any]

MOST_SUSPECTS, MOST_GROUPS, NAMED_COLUMNS = 100, 1000, 3


def summarize(inputs: Inputs, assessments: tuple[Assessment, ...], run_id: str | None) -> Summary:
    """With several targets, `targets` maps each name to its own summary."""
    shared = {
        "format": FORMAT_VERSION,
        "run_id": run_id,
        "data": inputs.table.name,
        "fingerprint": inputs.fingerprint,
        "method": method_name(inputs.settings.method),
        "reading_notes": list(inputs.table.notes),
        **inputs.settings.model_dump(include={"seed", "ratio", "level"}),
    }
    targets = {
        target.name: shared | _of_the_run(inputs, target, split, found) | _of_the_answers(inputs, split, found)
        for target, split, found in zip(inputs.targets, inputs.splits, assessments, strict=True)
    }
    summary = shared | {"targets": targets} if len(targets) > 1 else targets.popitem()[1]
    text = json.dumps(summary, default=lambda value: value.item() if isinstance(value, np.generic) else str(value))
    return json.loads(text, parse_constant=lambda not_finite: None)


def summaries(summary: Summary) -> list[Summary]:
    """That of each target, however many there are."""
    return list(summary["targets"].values()) if "targets" in summary else [summary]


def means_of(inputs: Inputs, assessment: Assessment, by: str | None) -> pd.DataFrame:
    """Indexed by the group and the class, as far as there are any."""
    table, classes = assessment.sample.means(inputs.settings.level, inputs.column(by)), assessment.classes
    outputs = table.index.get_level_values(-1)
    keys = [table.index.get_level_values(0).rename(by)] if by is not None else []
    keys += [pd.Index(classes[outputs], name="class")] if classes is not None else []
    return table.set_index(keys).sort_index(key=_sortable) if keys else table.set_axis(["all rows"])


def mean_note(sample: Sample) -> str | None:
    if sample.differing is None:
        return None
    where = f" in {listed(map(repr, sample.differing), NAMED_COLUMNS)}" if sample.differing else ""
    if sample.is_valid:
        return f"The labelled rows differ from the blank ones{where}, so the labels were weighted to stand for those."
    return (
        f"No valid interval exists for the mean: the labelled rows cannot stand for the blank ones{where}. "
        "Label some rows that are chosen at random."
    )


def _of_the_run(inputs: Inputs, target: TargetColumn, split: Split, assessment: Assessment) -> Summary:
    estimator, problem, trial = assessment.predictor.estimator, assessment.problem, assessment.trial
    views, labeled = assessment.description.get("Views"), ~np.isnan(problem.labels.values)
    label_notes = list(target.notes)
    if len(withheld := problem.withheld):
        rows = listed_rows(inputs.table.row_names(split.train[withheld]))
        label_notes.append(f"The model did not learn from {rows}: such a label would wreck it, and looks like a slip.")
    forecast = None
    if split.ratio is None and trial.decision.metric in ("rmse", "accuracy"):
        scaling, error = assessment.predictor.novelty.scaling, assessment.metrics["error"]
        forecast = forecast_error(problem, scaling, losses(trial.truth, trial.method), error)
    return {
        "target": target.name,
        "task": target.task,
        "task_reason": target.reason,
        "n_labeled": labeled.sum(),
        "n_unlabeled": (~labeled).sum(),
        "n_scored": len(trial.rows),
        "n_test": len(split.test),
        "n_hidden": len(split.hidden),
        "iterations": estimator.n_iter_,
        "stop_reason": estimator.stop_reason_,
        "verdict": assessment.verdict.outcome,
        "verdict_sentence": _verdict_sentence(assessment),
        "beats_guessing": beats_guessing(trial),
        "notes": assessment.notes,
        "label_notes": label_notes,
        "column_notes": estimator.encoder_.notes,
        "left_out": [f"{column.name} ({column.reason})" for column in estimator.encoder_.columns if not column.used],
        "views": views if isinstance(views, str) else None,
        "scored_by": "cross-validation" if split.ratio is None else "test rows",
        "held_out": problem.geometry.folds.reason,
        "metric": trial.decision.metric,
        "metrics": assessment.metrics,
        "forecast": forecast,
    }


def _of_the_answers(inputs: Inputs, split: Split, assessment: Assessment) -> Summary:
    answers, classes, by = assessment.answers, assessment.classes, inputs.settings.by
    blank = answers[answers["source"] != "given"]
    suspects = np.flatnonzero(answers["check_label"])
    shown, positive = suspects[:MOST_SUSPECTS], assessment.trial.decision.positive
    expected = assessment.out_of_fold["prediction"].reindex(shown)
    if len(unseen := shown[expected.isna()]):
        expected[unseen] = assessment.predictor.estimator.predict(split.X.iloc[unseen])
    named = set(blank["prediction"].unique() if len(blank) else assessment.out_of_fold["prediction"])
    return {
        "positive": None if classes is None or positive is None else classes[positive],
        "never_predicted": [] if classes is None else [name for name in sorted(classes.tolist()) if name not in named],
        "typical_margin": (blank["upper"] - blank["lower"]).median() / 2 if classes is None else None,
        "n_confident": None if classes is None else (blank["confidence"] >= inputs.settings.level).sum(),
        "n_suspect_labels": len(suspects),
        "suspect_labels": [
            {"row": row, "label": label, "expected": answer}
            for row, label, answer in zip(inputs.table.row_names(shown), split.truth.iloc[shown], expected, strict=True)
        ],
        "mean": means_of(inputs, assessment, None).reset_index(drop=classes is None).to_dict("records"),
        "mean_by": by,
        "mean_by_group": by and _records_by_group(means_of(inputs, assessment, by).head(MOST_GROUPS)),
        "mean_note": mean_note(assessment.sample),
    }


def _records_by_group(means: pd.DataFrame) -> list[dict[str, Any]]:
    return means.rename_axis(["group", *means.index.names[1:]]).reset_index().to_dict("records")


def _verdict_sentence(assessment: Assessment) -> str:
    verdict, metrics, metric = assessment.verdict, assessment.metrics, assessment.trial.decision.metric
    if not np.isnan(assessment.problem.labels.values).any():
        return "There were no unlabelled rows to learn from, so no clear difference."
    if np.array_equal(assessment.trial.method, assessment.trial.rivals["labels_only"]):
        return "The unlabelled rows made no clear difference: the held-out answers are the same without them."
    key = "error" if metric in ("rmse", "accuracy") else metric
    scale = metrics[key] if assessment.classes is None else 0.1
    with_them, without = (
        percent(metrics[of]) if metric.endswith("accuracy") else rounded(metrics[of], scale)
        for of in (key, f"labels_only_{key}")
    )
    value, lower, upper = (percent(share, signed=True) for share in verdict.gain)
    name = {"rmse": "error (RMSE)", "accuracy": "error rate"}.get(metric) or metric_name(metric)
    gain = ", a gain of" if assessment.classes is None else ". In the probabilities (log loss), the gain is"
    return (
        f"The unlabelled rows {'made ' * (verdict.outcome == 'no clear difference')}{verdict.outcome}: the {name} is "
        f"{with_them} with them and {without} without{gain} {value} "
        f"({level_of(assessment.trial):.0%} interval {lower} to {upper})."
    )


def _sortable(index: pd.Index) -> pd.Index:
    return index.astype(str) if index.inferred_type.startswith("mixed") else index
