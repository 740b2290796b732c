from itertools import product
from xml.etree import ElementTree

import pandas as pd

from ssl_core.evaluation.comparison import compare_methods
from ssl_core.report.study import render_diagram, render_study_report

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_report_shows_ranks_twins_ratios_and_failures(page):
    methods = {MARKUP: 1.0, "b": 2.0, "c": 2.0}
    places = product([MARKUP, *"abcdefg"], methods, [0.1, 0.2])
    cells = pd.DataFrame(places, columns=["dataset", "method", "ratio"]).assign(seed=0, fold=None, failure=None)
    cells = cells.assign(error=cells["method"].map(methods), labels_only_error=1.6)
    cells.loc[0, ["error", "failure"]] = [float("nan"), MARKUP]
    comparison = compare_methods(cells, "regression")

    page.set_content(render_study_report(MARKUP, "1a2b", cells, [comparison]))
    assert "1 of the cells failed" in page.inner_text("#failures")
    assert "Friedman’s test finds that the methods differ" in page.inner_text("#regression-ranking")
    assert page.locator("#regression-twins tbody tr").nth(1).inner_text().startswith("b\t0\t0\t15\t-25.0%\t25.0%")
    assert page.locator("#regression-ratios figure").count() == 8
    assert page.locator("img, script").count() == 0

    diagram = ElementTree.fromstring(render_diagram(comparison.ranking))
    assert [text.text for text in diagram.findall("{*}text")][-3:] == [f"{MARKUP} (1.00)", "b (2.50)", "c (2.50)"]
    assert len(diagram.findall(".//{*}path[@stroke-width='4']")) == 1
