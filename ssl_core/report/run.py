"""A run's `report.html` and its view in a notebook: four answers first, and then what lies behind them."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from ssl_core.evaluation.assessment import Assessment
from ssl_core.report import wording
from ssl_core.report.charts import Chart, Series, chart
from ssl_core.report.formats import SHARES, as_name, capitalized, exact, metric_name, percent, rounded, show
from ssl_core.report.pages import render_page
from ssl_core.report.run_figures import class_map, learning_curve, predicted_against_measured
from ssl_core.report.tables import Entry, Table
from ssl_core.summary import Summary, summaries

ROWS_TO_LABEL, SHOWN_FEATURES, SHOWN_CONFUSIONS, MATRIX_CLASSES, PROGRESS_CHARTS = 10, 12, 10, 10, 2
UNSEEN_CLASS = "(a class with no label)"

MODELS = {
    "": "This model",
    "labels_only_": "The same method, on labels only",
    "forest_": "A random forest, on labels only",
    "guess_": "Guessing",
}
SCORES = {
    "regression": ["rmse", "mae", "r2", "pearson"],
    "classification": ["accuracy", "balanced_accuracy", "macro_f1", "precision", "recall", "f1", "brier", "log_loss"],
}
PROGRESS = {
    "test_error": "Error on the test rows",
    "pseudo_label_error": "True error of the inferred labels",
    "n_labeled": "Rows with a label, real or inferred",
    "accepted_range": "Widest disagreement on an accepted row",
    "mean_accepted_range": "Mean disagreement on the accepted rows",
    "agreement": "Agreement between the two views",
    "unlabeled_weight": "Weight of the unlabelled rows",
    "pseudo_label_weight": "Weight of the inferred labels",
}


class Findings(Protocol):
    """What a report reads of a `Result`."""

    @property
    def summary(self) -> Summary: ...
    @property
    def assessments(self) -> Sequence[Assessment]: ...
    @property
    def histories(self) -> Sequence[list[dict[str, float]]]: ...
    @property
    def label_next(self) -> pd.DataFrame: ...


def render_run_report(result: Findings) -> str:
    return render_page("run.html", title=result.summary["data"], summary=result.summary, targets=_targets(result))


def render_notebook_view(result: Findings) -> str:
    """A piece of HTML with its own styles. The picture is an image, which notebooks leave as it is."""
    views = [(target, base64.b64encode(target.picture.svg).decode()) for target in _targets(result)]
    return render_page("notebook.html", views=views)


def _targets(result: Findings) -> list[TargetReport]:
    return [TargetReport(result, number, summary) for number, summary in enumerate(summaries(result.summary))]


@dataclass(frozen=True)
class TargetReport:
    """The tables and figures of one target. Every score in them that `summary` holds is taken from there."""

    result: Findings
    number: int
    summary: Summary

    @property
    def assessment(self) -> Assessment:
        return self.result.assessments[self.number]

    @property
    def has_classes(self) -> bool:
        return self.summary["task"] == "classification"

    @cached_property
    def answers(self) -> list[wording.Answer]:
        return wording.answers_of(self.summary)

    @property
    def mean_sentence(self) -> str:
        return wording.mean_sentence(self.summary)

    @property
    def held_out_sentence(self) -> str:
        return wording.held_out_sentence(self.summary)

    @property
    def standings(self) -> list[tuple[str, float, str]]:
        """Bars: the model's score by the run's metric, beside its rivals'."""
        summary, key = self.summary, wording.judged_by(self.summary)
        names = {"": "This model", "labels_only_": "Labels only", "guess_": "Guessing"}
        scores = {name: summary["metrics"][prefix + key] or 0 for prefix, name in names.items()}
        return [(name, score, wording.score_in_units(summary, score)) for name, score in scores.items()]

    @property
    def gain(self) -> list[float] | None:
        """The gain and its interval's ends, as percentages of a line whose middle is no gain."""
        gains = np.array([self.summary["metrics"][key] for key in ("gain_lower", "gain", "gain_upper")], dtype=float)
        return (50 + 48 * gains / max(*abs(gains), 0.05)).round(1).tolist() if gains[0] < gains[2] else None

    def scores(self, rows: str = "") -> Table:
        """On the held-out labels, or on an experiment's ``hidden_`` ones."""
        metrics = self.summary["metrics"] | {rows + "guess_pearson": None}  # one value correlates with nothing
        columns = {
            capitalized(metric_name(key)): [self._score(key, metrics.get(rows + model + key)) for model in MODELS]
            for key in SCORES[self.summary["task"]]
            if rows + key in metrics
        }
        return Table.of(pd.DataFrame({"": list(MODELS.values()), **columns}))

    @cached_property
    def picture(self) -> Chart:
        trial, plane = self.assessment.trial, self.assessment.plane
        if plane is None:
            return predicted_against_measured(trial.truth, trial.method, self.summary["target"])
        return class_map(plane.join(self.assessment.answers[["prediction", "source"]]))

    @property
    def learning_curve(self) -> Chart | None:
        return learning_curve(self.summary) if self.summary["forecast"] else None

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """The `actual` and the `predicted` class of each held-out answer, by name."""
        trial, classes = self.assessment.trial, self.assessment.classes
        assert classes is not None
        names = np.array([*map(str, classes.tolist()), UNSEEN_CLASS], dtype=object)
        actual = names[np.minimum(trial.truth.astype(int), len(classes))]
        return pd.DataFrame({"actual": actual, "predicted": names[trial.decisions]})

    @property
    def matrix(self) -> pd.DataFrame | None:
        """With every class, or not at all."""
        names = sorted({*self.held_out["actual"], *self.held_out["predicted"]})
        if len(names) > MATRIX_CLASSES:
            return None
        return self.held_out.value_counts().unstack(fill_value=0).reindex(names, columns=names, fill_value=0)

    @cached_property
    def confusions(self) -> tuple[Table, Table]:
        """The commonest, and all the others."""
        counts = self.held_out[self.held_out["actual"] != self.held_out["predicted"]].value_counts().reset_index()
        counts.columns = ["Actual", "Taken for", "Times"]
        return Table.of(counts[:SHOWN_CONFUSIONS]), Table.of(counts[SHOWN_CONFUSIONS:])

    @property
    def by_class(self) -> Table:
        """Those that are missed most come first."""
        names = sorted(set(self.held_out["actual"]))
        precision, recall, _, sizes = precision_recall_fscore_support(
            self.held_out["actual"], self.held_out["predicted"], labels=names, average=None, zero_division=np.nan
        )
        rates = {"Found (recall)": recall, "Right when named (precision)": precision}
        shown = {heading: [Entry(percent(rate, decimals=0)) for rate in column] for heading, column in rates.items()}
        table = pd.DataFrame({"Class": names, "Held out": sizes.astype(int), **shown})
        return Table.of(table.iloc[np.argsort(recall, kind="stable")])

    @property
    def label_next(self) -> Table | None:
        """An experiment has none: its unlabelled rows have labels already."""
        rows = self.result.label_next
        if len(self.result.assessments) > 1:
            rows = rows[rows.iloc[:, 0] == self.summary["target"]].iloc[:, 1:].dropna(axis=1, how="all")
        styles: dict[str, tuple[str, Callable[[Any], str | Entry]]] = {
            "label_next": ("Order", lambda rank: Entry(str(rank))),
            "row": ("Row", lambda row: Entry(str(row))),
            "prediction": ("Expected", self._answer),
            "lower": ("Lower", self._answer),
            "upper": ("Upper", self._answer),
            "confidence": ("Confidence", lambda share: Entry(percent(share, decimals=0))),
        }
        columns = [
            cells.map(style).rename(heading)
            for name, cells in rows.head(ROWS_TO_LABEL).items()
            for heading, style in [styles.get(name, (name, as_name))]
        ]
        return Table.of(pd.concat(columns, axis=1)) if len(rows) and self.summary["ratio"] is None else None

    @property
    def suspects(self) -> Table:
        rows = [
            (str(one["row"]), self._cell(one["label"]), self._answer(one["expected"]))
            for one in self.summary["suspect_labels"]
        ]
        return Table.of(pd.DataFrame(rows, columns=["Row", "Given label", "The model expected"]))

    @property
    def means(self) -> Table:
        """Of the whole table, and then of each group."""
        summary, rows = self.summary, []
        for mean in [*summary["mean"], *(summary["mean_by_group"] or [])]:
            group = as_name(mean["group"]) if "group" in mean else "All rows"
            row: dict[str, Any] = {"": group} | ({"Class": str(mean["class"])} if "class" in mean else {})
            row["Share" if self.has_classes else "Mean"] = Entry(wording.in_units(summary, mean["mean"]))
            row[f"{100 * summary['level']:g}% interval"] = self._interval(mean, "")
            rows.append(row | {"From the labels alone": self._interval(mean, "labels_only_")})
        return Table.of(pd.DataFrame(rows).rename(columns={"": summary["mean_by"] or ""})).without_repeats()

    @property
    def importance(self) -> list[tuple[str, float, str]]:
        relied_on = self.assessment.importance[self.assessment.importance > 0]
        shares = (relied_on / relied_on.sum()).head(SHOWN_FEATURES)
        return [(name, share, percent(share, decimals=0)) for name, share in shares.items() if share >= 0.005]

    @property
    def columns(self) -> list[Any]:
        """Those that were left out come first."""
        return sorted(self.assessment.predictor.estimator.encoder_.columns, key=lambda column: column.used)

    @property
    def column_table(self) -> Table:
        rows = [(str(one.name), one.kind, "yes" if one.used else "no", one.reason) for one in self.columns]
        return Table.of(pd.DataFrame(rows, columns=["Column", "Type", "Used", "Why"]))

    @cached_property
    def history(self) -> pd.DataFrame:
        history = pd.DataFrame(self.result.histories[self.number])
        return history[list(dict.fromkeys([*(key for key in PROGRESS if key in history), *history]))]

    @property
    def progress(self) -> list[Chart]:
        """The test error beside that on labels only, and whatever else changed."""
        charts, history = [], self.history
        if not self.assessment.predictor.estimator.model_.uses_pseudo_labels:
            history = history.drop(columns="n_labeled")  # its rise would suggest that they count
        for key in [key for key in history if key == "test_error" or history[key].nunique() > 1][:PROGRESS_CHARTS]:
            series = [Series("", history.index, history[key])]
            if key == "test_error":
                alone = [self.summary["metrics"]["labels_only_error"]] * 2
                series = [
                    Series("With the unlabelled rows", history.index, history[key]),
                    Series("Labels only", history.index[[0, -1]], alone, "guide"),
                ]
            is_rate = self.has_classes and key in ("test_error", "pseudo_label_error")
            scale: Any = "count" if key == "n_labeled" else "percent" if is_rate else "number"
            charts.append(chart(_progress_name(key), series, "Iteration", x_scale="count", y_scale=scale))
        return charts

    @property
    def history_table(self) -> Table:
        history = self.history.astype({"n_labeled": int}).rename(columns=_progress_name)
        return Table.of(history.rename(index=str).reset_index(names="Iteration"))

    @property
    def members(self) -> list[tuple[str, float, str]]:
        errors = self.assessment.trial.member_errors().sort_values(kind="stable")
        return [(name, error, wording.in_units(self.summary, error)) for name, error in errors.items()]

    @property
    def description(self) -> dict[str, str | Table]:
        def tabulate(frame: pd.DataFrame) -> Table:
            unnamed = frame.index.inferred_type == "integer" and not frame.index.name
            return Table.of(frame if unnamed else frame.reset_index(names=frame.index.name or ""))

        parts = self.assessment.description
        return {title: part if isinstance(part, str) else tabulate(part) for title, part in parts.items()}

    def _score(self, key: str, value: float | None) -> Entry:
        if key in ("rmse", "mae") or key in SHARES:
            return Entry(wording.in_units(self.summary, value))
        return Entry(rounded(value, 0.1))

    def _interval(self, mean: dict[str, Any], prefix: str) -> Entry:
        if mean[prefix + "lower"] is None:
            return Entry(show(None))
        return Entry(" to ".join(wording.in_units(self.summary, mean[prefix + end]) for end in ("lower", "upper")))

    def _cell(self, label: Any) -> str | Entry:
        return str(label) if self.has_classes else Entry(exact(label))

    def _answer(self, answer: Any) -> str | Entry:
        return str(answer) if self.has_classes else Entry(wording.in_units(self.summary, answer))


def _progress_name(key: str) -> str:
    return PROGRESS.get(key, capitalized(key.replace("_", " ")))
