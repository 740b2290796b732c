"""A run's `report.html`: the verdict first, and then what lies behind it."""

from typing import Any

import numpy as np
import pandas as pd

from ssl_core.evaluation.assessment import Assessment
from ssl_core.evaluation.scores import confusion
from ssl_core.evaluation.splits import Split
from ssl_core.report.charts import Chart, Series, chart
from ssl_core.report.formats import percent, show
from ssl_core.report.pages import render_page
from ssl_core.report.run_figures import class_map, predicted_against_measured
from ssl_core.report.tables import Table

ROWS_TO_LABEL = 20
SHOWN_FEATURES = 12
SHOWN_CELLS = 5
SHOWN_CLASSES = 30

MODELS = {"": "This model", "labels_only_": "The same method, on labels only", "forest_": "A plain random forest"}
METRICS = {
    "rmse": "Typical error (RMSE)",
    "mae": "Mean error (MAE)",
    "r2": "Variation explained (R²)",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "log_loss": "Log loss",
}
SHARES = {"accuracy", "balanced_accuracy"}
PROGRESS = {
    "n_labeled": "Rows with a label, real or inferred",
    "test_error": "Error on the test rows",
    "pseudo_label_error": "True error of the inferred labels",
    "accepted_range": "Widest disagreement on an accepted row",
    "mean_accepted_range": "Mean disagreement on the accepted rows",
    "held_out_rmse": "Error on held-out labels (RMSE)",
    "agreement": "Agreement between the two views",
    "unlabeled_weight": "Weight of the unlabelled rows",
    "pseudo_label_weight": "Weight of the inferred labels",
}


def render_run_report(
    *,
    title: str,
    summary: dict[str, Any],
    history: list[dict[str, float]],
    split: Split,
    assessment: Assessment,
) -> str:
    """`summary` is the content of `summary.json`, and `history` holds each iteration's metrics, from 0."""
    estimator, trial = assessment.predictor.estimator, assessment.trial
    relied_on = assessment.importance[assessment.importance > 0]
    return render_page(
        "run.html",
        title=title,
        table_of=Table.of,
        summary=summary,
        split=split,
        assessment=assessment,
        target="the target" if split.truth.name is None else split.truth.name,
        scores=_scores(assessment.metrics, ""),
        hidden_scores=_scores(assessment.metrics, "hidden_"),
        columns=estimator.encoder_.columns,
        progress=_progress(history),
        scatter=_predicted_against_actual(assessment),
        confusion=_confusion(assessment),
        label_map=_label_map(assessment),
        importance=(relied_on / relied_on.sum()).head(SHOWN_FEATURES),
        member_errors=trial.member_errors(),
        correlations=trial.error_correlations(),
        description=assessment.description,
        label_next=_rows_to_label(split, assessment),
    )


def _scores(metrics: dict[str, float], prefix: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            heading: {
                name: (percent if key in SHARES else show)(metrics[prefix + of + key]) for of, name in MODELS.items()
            }
            for key, heading in METRICS.items()
            if prefix + key in metrics
        }
    )


def _progress(history: list[dict[str, float]]) -> list[Chart]:
    return [
        chart(
            PROGRESS.get(str(key), str(key).replace("_", " ").capitalize()),
            [Series("", values.index, values)],
            "iteration",
            x_scale="count",
            y_scale="count" if key == "n_labeled" else "number",
        )
        for key, values in pd.DataFrame(history).items()
    ]


def _predicted_against_actual(assessment: Assessment) -> Chart | None:
    if assessment.classes is not None:
        return None
    return predicted_against_measured(assessment.trial.truth, assessment.trial.method, "value")


def _confusion(assessment: Assessment) -> pd.DataFrame | None:
    if assessment.classes is None:
        return None
    counts, known = confusion(assessment.trial.truth, assessment.trial.method), len(assessment.classes)
    names = [str(name) for name in assessment.classes.tolist()]
    table = pd.DataFrame(counts[:known, :known], names, names)
    commonest = np.argsort(-counts[:known].sum(axis=1), kind="stable")[:SHOWN_CLASSES]
    shown = commonest[np.argsort(assessment.classes[commonest])]
    table = table.iloc[shown, shown]
    if len(counts) > known:
        table.loc["(a class with no label)"] = counts[known:, shown].sum(axis=0)
    return table


def _label_map(assessment: Assessment) -> Chart | None:
    if assessment.plane is None or assessment.classes is None:
        return None
    return class_map(assessment.plane.join(assessment.answers[["prediction", "source"]]))


def _rows_to_label(split: Split, assessment: Assessment) -> pd.DataFrame:
    """With the cells that let a reader find each row: its identifier, and then the columns that matter."""
    ranks = assessment.answers["label_next"].dropna().nsmallest(ROWS_TO_LABEL)
    columns = assessment.predictor.estimator.encoder_.columns
    position = {column.name: i for i, column in enumerate(columns)}
    identifiers = [column.name for column in columns if column.kind == "identifier"][:2]
    shown = [position[name] for name in [*identifiers, *assessment.importance.index][:SHOWN_CELLS]]
    cells = split.X.iloc[ranks.index, shown].set_axis(ranks.index).astype(object)
    cells.iloc[:, : len(identifiers)] = cells.iloc[:, : len(identifiers)].map(str, na_action="ignore")
    answers = assessment.answers.loc[ranks.index].drop(columns=["source", "iteration", "label_next"])
    if "confidence" in answers:
        answers = answers.assign(
            prediction=answers["prediction"].map(str), confidence=answers["confidence"].map(percent)
        )
    row = pd.Series(ranks.index + 1, ranks.index, name="row")
    return pd.concat([row, cells, answers], axis=1).set_axis(ranks.tolist())
