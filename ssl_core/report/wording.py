"""A run's summary in plain words. The page, the command and the notebook all say these sentences, and no others."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from ssl_core.report.formats import as_name, capitalized, count, listed, metric_name, percent, rounded
from ssl_core.summary import Summary, summaries

LISTED_COLUMNS, LISTED_CLASSES, LISTED_ROWS, LISTED_SHARES = 8, 5, 5, 4
ROUGH, POOR = 0.7, 0.9
"""Shares of a blind guess's error. For RMSE, they leave a half and four fifths of the variation unexplained."""
WORTH_LABELING = 0.95
WIDTH, INDENT = 100, 10


class Tone(StrEnum):
    GOOD = "good"
    PLAIN = "plain"
    WARY = "wary"
    BAD = "bad"


@dataclass(frozen=True)
class Answer:
    """To one of a reader's questions. `label` stands for the question in a terminal."""

    label: str
    question: str
    headline: str
    text: str
    tone: Tone = Tone.PLAIN


def answers_of(summary: Summary) -> list[Answer]:
    """For one target: how good, can I use them, did the unlabelled rows help, what next."""
    return [_quality(summary), _use(summary), _verdict(summary), _next_step(summary)]


def summary_lines(summary: Summary) -> list[tuple[str, str]]:
    """Labelled paragraphs: what was read and done, and then the answers, for each target in turn."""
    if summary["format"] == 1:  # it lacks the facts behind the other answers
        return [("Verdict", summary["verdict_sentence"]), *(("Note", note) for note in summary["notes"])]
    lines = [("Read", " ".join(summary["reading_notes"]))]
    for of in summaries(summary):
        left_out = of["left_out"]
        more = f"; and {len(left_out) - LISTED_COLUMNS} more" * (len(left_out) > LISTED_COLUMNS)
        lines += [
            ("Target", f"{of['target']}: {of['n_labeled']:,} rows labelled, {of['n_unlabeled']:,} not"),
            ("Task", f"{of['task']}: {of['task_reason']}"),
            ("Left out", "; ".join(left_out[:LISTED_COLUMNS]) + more),
            ("Data", " ".join([*of["label_notes"], *of["column_notes"]])),
            ("Method", f"{of['method']}, {count(of['iterations'], 'iteration')} ({of['stop_reason']})"),
            ("Views", of["views"]),
            ("Held out", held_out_sentence(of)),
            ("Mean", mean_sentence(of)),
            *(("Note", note) for note in of["notes"]),
            *((answer.label, _in_one_line(answer)) for answer in answers_of(of)),
        ]
    return [(label, text) for label, text in lines if text]


def in_columns(lines: Iterable[tuple[str, str]]) -> str:
    """For a terminal."""
    indent = " " * INDENT
    return "\n".join(
        textwrap.fill(text, WIDTH, initial_indent=label.ljust(INDENT), subsequent_indent=indent)
        for label, text in lines
    )


def in_units(summary: Summary, value: float | None) -> str:
    """A share for classes. A measurement goes as far as the error's third digit, whatever its own size."""
    return percent(value) if summary["task"] == "classification" else rounded(value, summary["metrics"]["error"])


def score_in_units(summary: Summary, value: float | None) -> str:
    """Of the metric that the run is judged by."""
    return rounded(value, 0.1) if summary["metric"] in ("f1", "macro_f1") else in_units(summary, value)


def judged_by(summary: Summary) -> str:
    """The key in `metrics`."""
    return "error" if summary["metric"] in ("rmse", "accuracy") else summary["metric"]


def _guess(summary: Summary) -> str:
    return f"always guessing the {'commonest class' if summary['task'] == 'classification' else 'average'}"


def held_out_sentence(summary: Summary) -> str:
    if summary["ratio"] is None:
        return summary["held_out"]
    return (
        f"This experiment set {count(summary['n_test'], 'row')} aside for testing. Of the other labels, "
        f"{100 * summary['ratio']:g}% were used and the rest hidden."
    )


def mean_sentence(summary: Summary) -> str:
    """Of the whole table. Many classes are left to a table."""
    means = summary["mean"] if len(summary["mean"]) <= LISTED_SHARES else []
    parts = [
        (f"{_quoted(mean['class'])} " if "class" in mean else "")
        + "{} ({} to {})".format(*(in_units(summary, mean[key]) for key in ("mean", "lower", "upper")))
        for mean in means
        if mean["lower"] is not None
    ]
    subject = "the shares are" if summary["task"] == "classification" else "the mean is"
    found = f"Over all rows, with {_level(summary)} confidence, {subject} {listed(parts)}."
    return " ".join(filter(None, [found if parts else None, summary["mean_note"]]))


def _quality(summary: Summary) -> Answer:
    metrics, key = summary["metrics"], judged_by(summary)
    own, guess = (score_in_units(summary, metrics[prefix + key]) for prefix in ("", "guess_"))
    scored = f"on {count(summary['n_scored'], 'label')} that the model had not seen"
    measured = metrics["rmse"] if summary["task"] == "regression" else 1 - metrics["accuracy"]
    if key == "error" and (measured := in_units(summary, measured)) != own:
        scored = f"to expect on the unlabelled rows. It was {measured} {scored}"
    if summary["task"] == "regression":
        headline = f"Typically off by {own}"
        text = (
            f"That is the {metric_name(summary['metric'])}, in the units of {summary['target']}, {scored}. "
            f"{capitalized(_guess(summary))} is off by {guess}."
        )
    elif summary["positive"] is not None:
        name = _quoted(summary["positive"])
        headline = f"Finds {percent(metrics['recall'], decimals=0)} of {name}"
        text = f"That is the recall {scored}. "
        if metrics["recall"]:
            text += f"When it answers {name}, it is right {percent(metrics['precision'], decimals=0)} of the time. "
        text += f"Of all its answers, {percent(metrics['error'])} are wrong."
        text += f" Its {metric_name(key)} is {own}, where guessing has {guess}." * (key != "error")
    elif key == "error":
        headline = f"{own} are wrong"
        text = f"That is the error rate {scored}. {capitalized(_guess(summary))} gets {guess} wrong."
    else:
        headline = f"{capitalized(metric_name(key))} {own}"
        text = (
            f"Every class counts the same in this score, {scored}. {capitalized(_guess(summary))} scores {guess}. "
            f"Of all the answers, {percent(metrics['error'])} are wrong."
        )
    return Answer("Error", "How good are the answers?", headline, text)


def _use(summary: Summary) -> Answer:
    missed, level = listed(map(_quoted, summary["never_predicted"]), LISTED_CLASSES), _level(summary)
    sentences = [f"The model never answers {missed}."] if missed else []
    if not summary["beats_guessing"] or _share_of_guess(summary) > POOR:
        sentences.append(
            f"The answers are {'hardly' if summary['beats_guessing'] else 'no'} better than {_guess(summary)}."
        )
        return Answer("Use", "Can I use them?", "No", " ".join(sentences), Tone.BAD)

    is_rough = _share_of_guess(summary) > ROUGH
    if is_rough:
        sentences.append("They beat guessing, but not by much: use them to choose rows, not in place of measuring.")
    if summary["positive"] is not None:
        name, metrics = _quoted(summary["positive"]), summary["metrics"]
        headline, is_rough = f"Yes, to find {name}", is_rough or min(metrics["recall"], metrics["precision"] or 0) < 0.5
        sentences.append(f"To find more than it names, sort the rows by the column “p_{as_name(summary['positive'])}”.")
    elif summary["task"] == "classification":
        headline = "Yes, where the model is confident"
        if summary["n_unlabeled"]:
            sentences.append(
                f"{summary['n_confident']:,} of the {count(summary['n_unlabeled'], 'unlabelled row')} have a "
                f"confidence of {level} or more. Confidence is the chance that a row’s answer is right."
            )
            is_rough |= not summary["n_confident"]
    elif (margin := summary["typical_margin"]) is None:
        headline = "Yes, if that is close enough"
    else:
        headline = f"Yes, if ±{in_units(summary, margin)} is close enough"
        sentences.append(
            f"Each answer has its own range, from lower to upper, which should hold the true value in {level} of rows."
            + f" A typical one is ±{in_units(summary, margin)}." * is_rough
        )
    if summary["positive"] is not None and str(summary["positive"]) in map(str, summary["never_predicted"]):
        headline, tone = f"Not to find {_quoted(summary['positive'])}", Tone.BAD
    elif is_rough:
        headline, tone = "Only as a rough guide", Tone.WARY
    elif missed:
        headline, tone = "Not for every class", Tone.WARY
    else:
        tone = Tone.GOOD
    return Answer("Use", "Can I use them?", headline, " ".join(sentences), tone)


def _verdict(summary: Summary) -> Answer:
    outcome = summary["verdict"]
    tone = {"helped": Tone.GOOD, "hurt": Tone.BAD}.get(outcome, Tone.PLAIN)
    return Answer("Verdict", "Did the unlabelled rows help?", capitalized(outcome), summary["verdict_sentence"], tone)


def _next_step(summary: Summary) -> Answer:
    steps: list[tuple[str, str]] = []
    if n_suspect := summary["n_suspect_labels"]:
        rows = [str(label["row"]) for label in summary["suspect_labels"][:LISTED_ROWS]]
        rows += [f"{n_suspect - len(rows):,} more"] * (n_suspect > len(rows))
        subject = "The label in row {} looks" if n_suspect == 1 else "The labels in rows {} look"
        steps.append((f"Check {count(n_suspect, 'label')}", subject.format(listed(rows)) + " wrong."))
    if summary["verdict"] == "hurt" and summary["method"] != "auto":
        steps.append(("Try the default method", "The method auto leaves the unlabelled rows out where they do harm."))
    if forecast := summary["forecast"]:
        now, more = summary["metrics"]["error"], forecast["more_labels"]
        change = f"from {in_units(summary, now)} to about {_roughly(summary, forecast['error'])}"
        if forecast["error"] < WORTH_LABELING * now:
            steps.append((f"Label {more:,} more rows", f"{more:,} more labels would bring the error {change}."))
        else:
            text = f"{more:,} more labels would hardly lower the error. To do better, add columns that say more."
            steps.append(("More labels would add little", text))
    elif not summary["beats_guessing"] or _share_of_guess(summary) > POOR:
        steps.append(("Add labels or columns", "The model needs more labels, or columns that say more."))
    if summary["ratio"] is not None:
        steps.append(("Try more splits", "This is one split. fewlabel compare runs many, and tests the differences."))
    elif summary["n_unlabeled"]:
        steps.append(
            ("To do better, label more rows", "For new labels, label_next lists the rows that would teach most.")
        )
    if not steps:
        steps.append(("Use the model on new rows", "The saved model answers for any table with the same columns."))
    return Answer("Next", "What do I do next?", steps[0][0], " ".join(text for _, text in steps))


def _in_one_line(answer: Answer) -> str:
    says_it_again = answer.label in ("Verdict", "Next")
    return answer.text if says_it_again else f"{answer.headline}. {answer.text}".strip()


def _share_of_guess(summary: Summary) -> float:
    """What is left of a blind guess's error, or of its distance from a perfect score."""
    own, guess = (summary["metrics"][prefix + judged_by(summary)] for prefix in ("", "guess_"))
    if judged_by(summary) not in ("error", "mae"):
        own, guess = 1 - own, 1 - guess
    return own / guess if guess else 1.0


def _roughly(summary: Summary, error: float) -> str:
    """Two digits, or three where two would hide the change."""
    digits = 2 + (f"{error:.2g}" == f"{summary['metrics']['error']:.2g}")
    return percent(error, decimals=digits - 2) if summary["task"] == "classification" else rounded(error, digits=digits)


def _level(summary: Summary) -> str:
    return f"{100 * summary['level']:g}%"


def _quoted(name: object) -> str:
    return f"“{as_name(name)}”"
