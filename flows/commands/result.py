"""The short result that a run prints."""

import textwrap
from pathlib import Path
from typing import Any

WIDTH, INDENT = 100, 10
LISTED_COLUMNS = 8


def format_result(summary: dict[str, Any], folder: Path, registration: str | None) -> str:
    if "targets" in summary:
        return "\n\n".join(
            format_result(of | {"files": summary["files"]}, folder, registration) for of in summary["targets"].values()
        )
    metrics, left_out = summary["metrics"], summary["left_out"]
    measure, style = ("RMSE", ".4g") if summary["task"] == "regression" else ("Error rate", ".1%")
    steps = f"{summary['iterations']} iteration{'s' * (summary['iterations'] != 1)}"
    more = f"; and {len(left_out) - LISTED_COLUMNS} more" * (len(left_out) > LISTED_COLUMNS)
    shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    lines = [
        ("Read", " ".join(summary["reading_notes"])),
        ("Target", f"{summary['target']}: {summary['n_labeled']:,} rows labelled, {summary['n_unlabeled']:,} not"),
        ("Task", f"{summary['task']}: {summary['task_reason']}"),
        ("Left out", "; ".join(left_out[:LISTED_COLUMNS]) + more),
        ("Method", f"{summary['method']}, {steps} ({summary['stop_reason']})"),
        ("Views", summary["views"]),
        (
            "Error",
            f"{measure} {metrics['error']:{style}} ({summary['scored_by']}); labels only "
            f"{metrics['labels_only_error']:{style}}; a plain forest {metrics['forest_error']:{style}}",
        ),
        ("Verdict", summary["verdict_sentence"]),
        *(("Note", note) for note in summary["notes"]),
        ("Registry", registration),
    ]
    wrapped = [
        textwrap.fill(text, WIDTH, initial_indent=label.ljust(INDENT), subsequent_indent=" " * INDENT)
        for label, text in lines
        if text
    ]
    places = [
        ("Outputs", f"{shown}: {', '.join(summary['files'])}"),
        ("Run", f"{summary['run_id']} (`fewlabel up` shows it in MLflow and Prefect)"),
    ]
    return "\n".join(wrapped + [label.ljust(INDENT) + text for label, text in places])
