"""`fewlabel inspect`: how a file is read, and why. It loads no learning code, and starts no server."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.io.options import ReadOptions
from ssl_core.io.reading import open_table
from ssl_core.io.table import Table
from ssl_core.preprocessing.columns import Column
from ssl_core.preprocessing.selection import type_columns
from ssl_core.preprocessing.target_column import TaskNeeded, choose_target
from ssl_core.registry import Task

LISTED_COLUMNS = 200


def inspect_file(
    path: str | os.PathLike[str],
    options: ReadOptions,
    *,
    target: str | None = None,
    task: Task | None = None,
    drop: Sequence[str] = (),
    column_types: Mapping[str, str] | None = None,
    as_json: bool = False,
) -> None:
    """Print the format, the reader's decisions, each column's type, and the task that a run would choose."""
    table = open_table(path, options)
    name = table.target if target is None else table.find(target)
    about_target, labeled = _about_target(table, name, task) if name else (None, np.ones(len(table.frame), dtype=bool))
    columns = _typed_columns(table, name, labeled, drop, column_types or {})
    findings = {
        "file": str(path),
        "format": table.format,
        "n_rows": len(table.frame),
        "n_columns": len(columns),
        "notes": list(table.notes),
        "target": about_target,
        "columns": [_about_column(column, table.frame[column.name], name) for column in columns],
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


def _typed_columns(
    table: Table, target: str | None, labeled: np.ndarray, drop: Sequence[str], column_types: Mapping[str, str]
) -> list[Column]:
    """As a run would type them, in the file's order."""
    reasons = dict.fromkeys(map(table.find, drop), "dropped, as you asked") | ({target: "the target"} if target else {})
    asked = {table.find(name): kind for name, kind in column_types.items()}
    columns: dict[str, Column] = {}
    for frame, known in [
        (table.frame.drop(columns=list(reasons)), labeled),
        (table.frame[list(reasons)], labeled | True),
    ]:
        if len(frame.columns):
            kinds = {name: kind for name, kind in asked.items() if name in frame}
            columns |= {column.name: column for column in type_columns(frame, list(frame), known, kinds).columns}
    columns |= {name: replace(columns[name], used=False, reason=reason) for name, reason in reasons.items()}
    return [columns[name] for name in table.frame.columns]


def _about_column(column: Column, values: pd.Series, target: str | None) -> dict[str, Any]:
    filled = values.dropna()
    return {
        "name": column.name,
        "type": column.kind,
        "role": "target" if column.name == target else "feature" if column.used else "left out",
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
    if target := findings["target"]:
        lines += ["", "Target {name!r}: {n_labeled:,} rows labelled, {n_unlabeled:,} blank.".format(**target)]
        lines.append(f"Task: {target['task']} ({target['reason']})." if target["task"] else target["reason"])
        if classes := target.get("classes"):
            lines.append("Classes: " + _shortened(", ".join(f"{label} ({n:,})" for label, n in classes.items()), 400))
    # A cell must not be able to send commands to the terminal.
    return "\n".join("".join(letter if letter.isprintable() else " " for letter in line) for line in lines)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
