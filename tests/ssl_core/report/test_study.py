import io
import shutil
import subprocess
from itertools import product
from xml.etree import ElementTree

import pandas as pd
import pytest

from ssl_core.evaluation.comparison import compare_methods
from ssl_core.evaluation.measurement import Protocol
from ssl_core.report.study import Design, Section, render_study_report

MARKUP = "<img src=x onerror=alert(1)>"
METHODS = {MARKUP: 1.0, "[b] α=1": 2.0, "c_d 5% & $e": 2.0}
DATASETS = [MARKUP, "a_1 & 2%", *"bcdefg"]


@pytest.fixture(scope="module")
def study():
    """The first method has half the others' error everywhere, and fails on one split."""
    cells = pd.DataFrame(product(DATASETS, METHODS, [0.1, 0.2], [0, 1]), columns=["dataset", "method", "ratio", "seed"])
    errors = cells["method"].map(METHODS) + cells["seed"] / 5
    cells = cells.assign(fold=None, failure=None, error=errors, labels_only_error=1.6, r2=1 - errors)
    cells.loc[0, ["error", "failure"]] = [float("nan"), MARKUP]
    datasets = pd.DataFrame({"dataset": DATASETS, "rows": 200, "columns": 3, "grouped": False, "timed": False})
    design = Design(Protocol.RANDOM_SPLIT, None, [0, 1], datasets, {name: name for name in METHODS})
    section = Section(compare_methods(cells, "regression"), design)
    return render_study_report(MARKUP, "1a2b", cells, design, [section]), section.files()


def test_the_page_shows_ranks_wins_scores_and_failures_and_fits_a_phone(page, study):
    page.set_content(study[0])
    assert "1 of the 96 cells failed" in page.inner_text("#failures")
    assert f"finds {MARKUP} better than [b] α=1 and c_d" in page.inner_text("#regression-ranking")
    assert "[b] α=1\t0 / 0 / 8\t0 / 0 / 8" in page.inner_text("#regression-wins")
    assert "a_1 & 2%\t10%\t1.10 ±\xa00.14\t2.10 ±\xa00.14" in page.inner_text("#regression-scores")
    assert page.locator("#regression-ratios figure").count() == 1 + 8
    assert page.locator("img, script").count() == 0
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)")


def test_the_best_score_is_the_lowest_error_and_the_highest_r2(study):
    for metric in ("rmse", "r2"):
        scores = pd.read_csv(io.BytesIO(study[1][f"regression-scores-{metric}.csv"]))
        assert scores["best"].equals(scores["method"] == MARKUP)


def test_the_diagram_names_each_method_whole_and_joins_the_two_that_tie(study):
    diagram = ElementTree.fromstring(study[1]["regression-critical-difference-0.2.svg"])
    assert f"{MARKUP}1.00[b] α=12.50".replace(" ", "") in "".join("".join(diagram.itertext()).split())
    assert sum("stroke-width: 2.2" in path.get("style", "") for path in diagram.iterfind(".//{*}path")) == 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_tex_compiles_every_table_figure_and_the_paragraph(study, tmp_path):
    body = []
    for name, content in study[1].items():
        (tmp_path / name).write_bytes(content)
        body += [rf"\input{{{name}}}"] * name.endswith(".tex") + [rf"\includegraphics{{{name}}}"] * name.endswith(
            ".pdf"
        )
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n\n".join([preamble, *body, r"\end{document}"]))
    run = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b"")
    assert run.returncode == 0, run.stdout[-1000:]
    assert b"Missing character" not in (tmp_path / "paper.log").read_bytes()
