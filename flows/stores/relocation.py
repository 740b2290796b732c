"""MLflow stores absolute locations. When a project has been moved or restored elsewhere, make them follow it."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from flows.stores import tags
from flows.stores.home import DEFAULT_HOME, home

LOCATIONS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["source", "storage_location"],
}
ROOTS = "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE 'file:%'"
RUNS = "SELECT run_uuid FROM runs JOIN experiments USING (experiment_id) WHERE artifact_location = ?"


def follow_move(database: Path, root: str) -> None:
    """`root` is the URL under which artifacts are kept today. No API of MLflow's can change a location."""
    if not root.startswith("file:"):
        return
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for (old,) in connection.execute(ROOTS).fetchall():
            if old != root and _has_moved(connection, old, root):
                for table, columns in LOCATIONS.items():
                    for column in columns:
                        _rewrite(connection, table, column, old, root)
                _follow_project(connection, _path(old).parent)


def _has_moved(connection: sqlite3.Connection, old: str, new: str) -> bool:
    """The new place has the files of every run that the old one has, so that no run loses its own."""
    runs = [run_id for (run_id,) in connection.execute(RUNS, [old])]
    before, now = ({run_id for run_id in runs if (_path(root) / run_id).is_dir()} for root in (old, new))
    return before <= now and (bool(now) or _path(old).parent.name == DEFAULT_HOME)


def _path(url: str) -> Path:
    """`Path.from_uri` refuses some that were written on another kind of system."""
    return Path(url2pathname("//" + urlsplit(url).path))


def _rewrite(
    connection: sqlite3.Connection, table: str, column: str, old: str, new: str, slash: str = "/", rows: str = "1"
) -> None:
    connection.execute(
        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
        f"WHERE {rows} AND instr({column} || :slash, :old || :slash) = 1",
        {"old": old, "new": new, "slash": slash},
    )


def _follow_project(connection: sqlite3.Connection, old_home: Path) -> None:
    """The tables and output folders that lay beside the home have moved with it."""
    if not old_home.name == home().name == DEFAULT_HOME:
        return
    old, new = str(old_home.parent), str(home().parent)
    _rewrite(connection, "tags", "value", old, new, os.sep, f"key = '{tags.OUT}'")
    starts = [json.dumps(folder + os.sep, ensure_ascii=False)[:-1] for folder in (old, new)]
    connection.execute("UPDATE tags SET value = replace(value, ?, ?) WHERE key LIKE ?", [*starts, f"{tags.SETTINGS}%"])
