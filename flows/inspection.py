"""`fewlabel inspect`: how a table is read, and why. It loads no learning code, and starts no server."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.io.table import Table
from ssl_core.preprocessing.columns import Column
from ssl_core.preprocessing.selection import type_columns
from ssl_core.preprocessing.target_column import TaskNeeded, choose_target
from ssl_core.registry import Task
from ssl_core.settings import Settings

LISTED_COLUMNS = 200


def inspect_table(table: Table, settings: Settings, as_json: bool = False) -> None:
    """Print the format, the reader's decisions, each column's type, and the task that a run would choose."""
    asked = [table.target if name is None else table.find(name) for name in settings.targets]
    targets = {name: _about_target(table, name, settings.task) for name in asked if name}
    columns = _typed_columns(table, {name: labeled for name, (_, labeled) in targets.items()}, settings)
    about_targets = [about for about, _ in targets.values()]
    findings = {
        "file": table.name,
        "format": table.format,
        "n_rows": len(table.frame),
        "n_columns": len(columns),
        "notes": list(table.notes),
        "target": next(iter(about_targets), None),
        "targets": about_targets,
        "columns": [_about_column(column, table.frame[column.name], column.name in targets) for column in columns],
    }
    print(json.dumps(findings, indent=2) if as_json else _as_text(findings))


def _about_target(table: Table, name: str, task: Task | None) -> tuple[dict[str, Any], np.ndarray]:
    try:
        chosen = choose_target(table, name, task)
        values, task, reason = chosen.values, chosen.task, chosen.reason
    except TaskNeeded as question:  # inspecting is how a user finds the answer
        values, reason = table.frame[name], str(question)
    labeled = values.notna().to_numpy()
    about: dict[str, Any] = {"name": name, "task": task, "reason": reason}
    about |= {"n_labeled": int(labeled.sum()), "n_unlabeled": int((~labeled).sum())}
    if values.dtype.kind in "iuf":
        about["mean"] = float(values.mean())
    if task == "classification":
        about["classes"] = {str(label): int(count) for label, count in values.value_counts().items()}
    return about, labeled


def _typed_columns(table: Table, targets: dict[str, np.ndarray], settings: Settings) -> list[Column]:
    """As a run would type them for its first target, in the file's order. `targets` gives each one's labelled rows."""
    reasons = dict.fromkeys(map(table.find, settings.drop), "dropped, as you asked") | dict.fromkeys(
        targets, "the target"
    )
    asked = {table.find(name): kind for name, kind in settings.kinds.items()}
    every_row = np.ones(len(table.frame), dtype=bool)
    y, labeled = next(((table.frame[name], rows) for name, rows in targets.items()), (None, every_row))
    columns: dict[str, Column] = {}
    for frame, known in [(table.frame.drop(columns=list(reasons)), labeled), (table.frame[list(reasons)], every_row)]:
        if len(frame.columns):
            kinds = {name: kind for name, kind in asked.items() if name in frame}
            columns |= {column.name: column for column in type_columns(frame, list(frame), known, kinds, y=y).columns}
    columns |= {name: replace(columns[name], used=False, reason=reason) for name, reason in reasons.items()}
    return [columns[name] for name in table.frame.columns]


def _about_column(column: Column, values: pd.Series, is_target: bool) -> dict[str, Any]:
    filled = values.dropna()
    return {
        "name": column.name,
        "type": column.kind,
        "role": "target" if is_target else "feature" if column.used else "left out",
        "reason": column.reason,
        "n_missing": len(values) - len(filled),
        "example": str(filled.iloc[0]).removesuffix(" 00:00:00")[:200] if len(filled) else None,
    }


def _as_text(findings: dict[str, Any]) -> str:
    lines = ["{file}: {format}, {n_rows:,} rows, {n_columns:,} columns".format(**findings)]
    lines += [f"  {note}" for note in findings["notes"]]
    grid = [["column", "type", "role", "blank", "example", "why"]]
    for about in findings["columns"][:LISTED_COLUMNS]:
        example = _shortened(about["example"] or "", 24)
        grid.append(
            [
                _shortened(about["name"], 60),
                about["type"],
                about["role"],
                f"{about['n_missing']:,}",
                example,
                about["reason"],
            ]
        )
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines += ["", *("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in grid)]
    if (more := findings["n_columns"] - LISTED_COLUMNS) > 0:
        lines.append(f"... and {more:,} more, which --json lists.")
    for target in findings["targets"]:
        lines += ["", "Target {name!r}: {n_labeled:,} rows labelled, {n_unlabeled:,} blank.".format(**target)]
        lines.append(f"Task: {target['task']} ({target['reason']})." if target["task"] else target["reason"])
        if classes := target.get("classes"):
            lines.append("Classes: " + _shortened(", ".join(f"{label} ({n:,})" for label, n in classes.items()), 400))
    # A cell must not be able to send commands to the terminal.
    return "\n".join("".join(letter if letter.isprintable() else " " for letter in line) for line in lines)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
