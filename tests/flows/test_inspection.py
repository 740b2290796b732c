import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from typer.testing import CliRunner

from flows.cli import app
from flows.inspection import inspect_table
from ssl_core.io.reading import open_table
from ssl_core.settings import Settings


@pytest.fixture
def path(tmp_path):
    rows = [f"S{i};{i},5;{'ab'[i % 2]}\x1b[2J;{i % 7};{i % 4 if i < 20 else ''}" for i in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(["Title", "id;mass;kind;spare;grade", *rows]))
    return tmp_path / "t.csv"


def test_json_gives_each_columns_type_and_role(path, capsys):
    inspect_table(open_table(path), Settings(target="Grade", task="classification", drop=["spare"]), as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert (found["format"], found["n_rows"], found["n_columns"]) == ("CSV", 30, 5)
    assert [(column["type"], column["role"]) for column in found["columns"]] == [
        ("identifier", "left out"),
        ("number", "feature"),
        ("category", "feature"),
        ("number", "left out"),
        ("number", "target"),
    ]
    assert (found["target"]["n_unlabeled"], found["target"]["classes"]) == (10, dict.fromkeys("0123", 5))


def test_each_target_is_described(path, capsys):
    inspect_table(open_table(path), Settings(target=["grade", "mass"]))
    said = capsys.readouterr().out
    assert "Target 'grade': 20 rows labelled" in said
    assert "Target 'mass': 30 rows labelled" in said


def test_the_command_takes_a_database_and_labels(tmp_path):
    with closing(sqlite3.connect(tmp_path / "lab.db")) as connection:
        pd.DataFrame({"id": [1, 2, 3], "x": [1.5, 2.5, 0.5]}).to_sql("samples", connection, index=False)
    (tmp_path / "y.csv").write_text("id,y\n001,1.5\n002,2.5\n009,3.5\n")
    flags = ["--query", "SELECT * FROM samples", "--labels", str(tmp_path / "y.csv"), "--id", "id"]
    said = CliRunner().invoke(app, ["inspect", f"sqlite:///{tmp_path}/lab.db", *flags], catch_exceptions=False).stdout
    assert "match no row, and are not used (1): '009'" in said
    assert "Target 'y': 2 rows labelled, 1 blank" in said


def test_the_command_explains_itself_and_loads_no_learning_code(path):
    command = [sys.executable, "-X", "importtime", "-m", "flows", "inspect", path, "--target", "grade"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    for said in ("semicolons", "begins in row 2", "decimal mark is a comma", "20 rows labelled", "Pass --task"):
        assert said in result.stdout
    assert "\x1b" not in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pandas" in imported
    assert imported.isdisjoint(["sklearn", "numba", "prefect", "mlflow"])
