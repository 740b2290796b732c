"""Data as it is kept: in several files, or in a database."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from projects import SABOTAGED, assays

from flows.flow import fill_in
from flows.settings import RunSettings

DATABASE = os.environ.get("FEWLABEL_TEST_POSTGRES", "")


def test_stacked_files_with_their_labels_resume_from_the_runs_copies(project):
    table = assays()
    for folder, part in [("old", table[:100]), ("new", table[100:])]:
        Path(folder).mkdir()
        part.drop(columns="y").to_csv(f"{folder}/rows.csv", index=False)
    table[["sample", "y"]].dropna().to_csv("lab.csv", index=False)
    inputs = ["old/rows.csv", "new/rows.csv", "lab.csv"]
    project.sabotage("raise")
    job = project.write(**SABOTAGED, out="out")
    project.call("run", *inputs[:2], "--labels", "lab.csv", "--id", "sample", "--params", job, code=1)
    run_id = project.runs()[0].info.run_id
    assert project.artifact(run_id, "input/2/rows.csv").read_bytes() == Path("new/rows.csv").read_bytes()

    for file in [*inputs, "orders"]:
        Path(file).rename(f"{file}.csv")
    project.call("resume", run_id)
    assert (project.summary()["n_labeled"], project.summary()["n_unlabeled"]) == (40, 120)
    arguments = [f"{file}.csv" for file in inputs[:2]]
    assert "160 rows" in project.call("predict", "out", *arguments, "--out", "all.csv", "--trust", "saboteur").stdout


def test_each_call_from_python_starts_our_own_server_and_reads_the_database_anew(stored_project):
    project = stored_project
    for n_given in (20, 30):
        with closing(sqlite3.connect("lab.db")) as database:
            assays(n_given).to_sql("assays", database, index=False, if_exists="replace")
        settings = {"data": "sqlite:///lab.db", "query": "SELECT * FROM assays", "target": "y", "method": "svr"}
        fill_in(settings | {"out": "out"})
        assert project.summary()["n_labeled"] == n_given
    with closing(sqlite3.connect(".fewlabel/prefect/prefect.db")) as prefect:
        assert prefect.execute("SELECT state_type FROM flow_run").fetchall() == [("COMPLETED",)] * 2
    project.call("predict", "out", "sqlite:///lab.db", "--query", "SELECT * FROM assays LIMIT 3", "--out", "three.csv")
    assert len(pd.read_csv("three.csv")) == 3


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("postgresql://ana:p@s/s?w@db:5432/lab", "postgresql://ana@db:5432/lab"),
        ("postgresql://db/lab?sslmode=require&password=secret", "postgresql://db/lab?sslmode=require"),
        ("mssql+pyodbc:///?odbc_connect=UID%3Dana%3BPWD%3Dsecret", "mssql+pyodbc:///"),
    ],
)
def test_settings_hold_no_password(bare_project, url, public):
    assert RunSettings(data=[url]).data == public


@pytest.mark.skipif(not DATABASE, reason=".ci/run sets FEWLABEL_TEST_POSTGRES")
def test_a_databases_password_is_stored_nowhere(project, prefect, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    query = "SELECT n AS dose, n % 7 AS heat, CASE WHEN n % 3 = 0 THEN n / 2.0 END AS y FROM generate_series(1, 90) n"
    shown = project.call("run", DATABASE, "--query", query, "--target", "y", "--method", "svr", "--out", "out").output
    assert project.summary()["n_labeled"] == 30
    shown += project.call("run", DATABASE, "--query", "SELECT nothing", "--target", "y", code=2).output
    shown += repr([prefect.read_artifacts(), prefect.read_logs(), prefect.read_flow_runs()])
    shown += "".join(file.read_text(errors="ignore") for file in Path().rglob("*") if file.is_file())
    assert urlsplit(DATABASE).password not in shown
