"""The short result that a run prints."""

from pathlib import Path

from ssl_core.report.wording import INDENT, in_columns, summary_lines
from ssl_core.summary import Summary


def format_result(summary: Summary, folder: Path, registration: str | None) -> str:
    shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    places = [
        ("Outputs", f"{shown}: {', '.join(summary['files'])}"),
        ("Run", f"{summary['run_id']} (`fewlabel up` shows it in MLflow and Prefect)"),
    ]
    lines = in_columns(summary_lines(summary) + ([("Registry", registration)] if registration else []))
    return "\n".join([lines, *(label.ljust(INDENT) + text for label, text in places)])  # a path is never wrapped
