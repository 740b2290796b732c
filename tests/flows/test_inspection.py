import json
import subprocess
import sys

import pytest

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


def test_the_command_explains_itself_and_loads_no_learning_code(path):
    command = [sys.executable, "-X", "importtime", "-m", "flows", "inspect", path, "--target", "grade"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    for said in ("semicolons", "begins in row 2", "decimal mark is a comma", "20 rows labelled", "Pass --task"):
        assert said in result.stdout
    assert "\x1b" not in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pandas" in imported
    assert imported.isdisjoint(["sklearn", "numba", "prefect", "mlflow"])
