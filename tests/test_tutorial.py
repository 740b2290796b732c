"""The notebook in the docs runs in a real kernel."""

import shutil

import nbformat
from nbclient import NotebookClient
from projects import ROOT


def test_the_notebook_runs_and_shows_its_result_with_a_picture(tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    (tmp_path / "docs").mkdir()
    notebook = nbformat.read(ROOT / "docs" / "tutorial.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path / "docs"}}).execute()
    shown = {cell.source.split()[-1]: cell.outputs[-1] for cell in notebook.cells if cell.get("outputs")}
    assert "unlabelled rows" in shown["result"].data["text/html"]
    assert any(picture in shown["result"].data["text/html"] for picture in ("<svg", "<img"))
    assert {path.name for path in (tmp_path / "docs").iterdir()} == {"progression.html", "progression.fewlabel"}
