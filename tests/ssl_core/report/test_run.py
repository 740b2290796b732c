import numpy as np
import pandas as pd
import pytest
from assessed import assessed, first_labels, measurements, species

from ssl_core.report.run import render_run_report

MARKUP = '"><img src=x onerror=alert(1)>'


def report_of(X, y, method, params=None, **options):
    assessment, split = assessed(X, y, method, params, **options)
    summary = {"run_id": "1a2b", "task": split.task, "method": method, "iterations": 1, "stop_reason": "converged"}
    summary["reading_notes"] = [MARKUP]
    return render_run_report(
        title=MARKUP,
        summary=summary | {"n_labeled": len(split.given), "n_unlabeled": int(split.y_train.isna().sum())},
        history=[{"n_labeled": 40}, {"n_labeled": 44, "accepted_range": 0.5}],
        split=split,
        assessment=assessment,
    )


def sections(page):
    return page.eval_on_selector_all("section", "sections => sections.map(section => section.id)")


def test_a_regression_report_has_its_parts_in_order_and_keeps_markup_as_text(page):
    X, y = measurements(120)
    page.set_content(report_of(X.rename(columns={"dose": MARKUP}), first_labels(y, 40).rename(MARKUP), "mssra"))
    assert sections(page) == [
        "verdict",
        "reading",
        "progress",
        "accuracy",
        "features",
        "members",
        "model",
        "label-next",
    ]
    assert "A plain random forest" in page.inner_text("#verdict")
    assert all(MARKUP in page.inner_text(part) for part in ("h1", "#reading", "#features", "#model", "#label-next"))
    assert page.locator("#held-out use").count() == 40
    assert page.locator("#label-next tbody tr").count() == 20
    assert page.locator("img, script, [src], a").count() == 0
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_a_two_view_report_has_a_confusion_matrix_a_map_and_each_views_accuracy(page):
    X, y = species(200)
    page.set_content(report_of(X, y.replace("wren", MARKUP[:12]), "co_em_nb", ratio=0.2))
    assert sum(map(int, page.locator("#accuracy td").all_inner_texts())) == 50
    assert page.locator("#members .bars tr").count() == 2
    assert "How dependent their errors are" in page.inner_text("#members")
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("labels", [[1, 2, 3, 4, 5], [7, 7, 7, 7, 7, np.nan], [1e-9, 2e-9, 0, 0, 3e12, np.nan]])
def test_a_tiny_or_odd_table_still_gets_a_report(labels):
    html = report_of(measurements(len(labels))[0], pd.Series(labels, dtype=float), "mssra")
    assert "No clear difference" in html
    assert not {"nan", "inf"} & set(html.replace(">", " ").replace("<", " ").replace('"', " ").lower().split())
