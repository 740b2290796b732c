import numpy as np
import pandas as pd
import pytest
from assessed import first_labels, measurements, species
from sklearn.datasets import make_blobs

from ssl_core import fill
from ssl_core.report.run import render_notebook_view, render_run_report
from ssl_core.report.wording import answers_of

MARKUP = '"><img src=x onerror=alert(1)>'
LONG = "Концентрация_растворённого_кислорода_после_второй_стадии_"


def assert_fits_a_phone_and_prints_whole(page):
    page.set_viewport_size({"width": 700, "height": 700})
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('details > :last-child')].every(e => e.checkVisibility())")
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
    assert page.evaluate("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)")


def test_a_measurement_is_reported_in_the_users_names_numbers_and_rows(page, tmp_path):
    X, y = measurements(120)
    table = X.set_axis([LONG + "A", LONG + "B", MARKUP], axis=1).assign(sample=[f"S{row}" for row in range(2, 122)])
    labels = first_labels(y + 1000, 60).round(2).mask(y.index == 3, 10000.49)
    table.assign(**{"$y^" + MARKUP: labels}).to_csv(tmp_path / "assays.csv", index=False)
    result = fill(tmp_path / "assays.csv", "$y^" + MARKUP, method="mssra", params={"max_iter": 2})

    for render in (render_notebook_view, render_run_report):
        page.set_content(render(result))
        text = page.inner_text("body")
        assert all(answer.headline in text and answer.text in text for answer in answers_of(result.summary))
        assert page.locator("img").count() == (render is render_notebook_view)
    assert "5\t10,000.49\t" in page.inner_text(".check")
    assert LONG + "A" in page.inner_text(".features")
    assert page.locator("#held-out use").count() == result.summary["n_scored"]
    order, row, sample = page.locator(".label-next tbody tr").first.inner_text().split("\t")[:3]
    assert (order, sample) == ("1", f"S{row}")
    assert page.locator("script, [src], a").count() == 0
    assert_fits_a_phone_and_prints_whole(page)


def test_no_mistake_is_dropped_and_no_look_repeated_among_40_classes(page):
    X, y = make_blobs(400, 4, centers=40, cluster_std=2, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=first_labels(pd.Series(y).map((LONG + "{}").format), 200))
    result = fill(table, "y", method="graph")
    page.set_content(render_run_report(result))
    counts = page.locator(".accuracy [data-heading=Times]").all_text_contents()
    assert sum(map(int, counts)) == round((1 - result.summary["metrics"]["accuracy"]) * result.summary["n_scored"]) > 10
    looks = page.eval_on_selector_all("[id^=legend] use", "marks => marks.map(mark => mark.style.fill)")
    assert len(set(looks)) == len(looks) == 11
    assert_fits_a_phone_and_prints_whole(page)


def test_an_experiment_on_two_targets_has_each_ones_answers_and_labels_only_line(page):
    X, y = measurements(200)
    result = fill(X.assign(y=y, bird=species(200)[1]), ["y", "bird"], method="graph", ratio=0.2)
    page.set_content(render_run_report(result))
    assert page.locator("#targets tbody td:first-child").all_inner_texts() == ["y", "bird"]
    assert sum(map(int, page.locator("#target-2 .accuracy .heat td").all_inner_texts())) == 50
    assert page.locator(".progress svg text", has_text="Labels only").count() == 2
    assert_fits_a_phone_and_prints_whole(page)


@pytest.mark.parametrize("labels", [[1, 2, 3, 4, 5], [7, 7, 7, 7, 7, np.nan], [1e-9, 2e-9, 0, 0, 3e12, 1e-9, np.nan]])
def test_a_tiny_or_odd_table_still_gets_a_report(labels):
    html = render_run_report(fill(measurements(len(labels))[0].assign(y=labels), "y", method="mssra"))
    assert "No clear difference" in html
    assert not {"nan", "inf"} & set(html.replace(">", " ").replace("<", " ").replace('"', " ").lower().split())


def test_groups_keep_their_column_when_it_is_named_like_ours():
    X, y = make_blobs(80, centers=2, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(Class=["upper deck", "lower deck"] * 40)
    result = fill(table.assign(y=pd.Series(y).map(["no", "yes"].__getitem__)[:40]), "y", by="Class", drop=["Class"])
    assert "lower deck" in render_run_report(result)
