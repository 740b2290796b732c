import shutil
from pathlib import Path

from projects import SABOTAGED, assays

from flows.stores import mlflow_store

HOSTILE = "<img src=x onerror=alert(1)>"


def test_the_site_shows_champions_histories_and_stopped_runs(project, request, monkeypatch):
    for n_given in (20, 60):
        assays(n_given).to_csv("assays.csv", index=False)
        project.call("run", "--params", project.write(method="mssra", name=HOSTILE, register="assay", out="out"))
    project.call("run", "--params", HOSTILE, "--method", "svr", "--ratio", "0.5")
    project.sabotage("raise", 70)
    for _ in range(2):
        project.call("run", "--params", project.write(**SABOTAGED, experiment="other"), code=1)
    stopped, beyond_help = project.runs()[:2]
    shutil.rmtree(Path.from_uri(beyond_help.info.artifact_uri))

    monkeypatch.setattr(mlflow_store, "PAGE_SIZE", 1)
    project.call("dashboard", "--out", "site")
    page = request.getfixturevalue("page")  # late, as its event loop would make Prefect's calls asynchronous
    page.goto(Path("site/index.html").absolute().as_uri())
    text = page.inner_text("body")
    for expected in [
        "5 runs",
        HOSTILE,
        "Champion: assay version 2",
        f"fewlabel resume {stopped.info.run_id}",
    ]:
        assert expected in text
    assert text.count("fewlabel resume") == text.count("R=0.5") == page.inner_text("#experiments").count("R=0.5") == 1
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("[...document.querySelectorAll('html, section')].every(e => e.scrollWidth <= e.clientWidth)")
    assert page.locator("img").count() == 0
    assert page.locator("figure").count() == 3
    page.get_by_role("link", name="Report").first.click()
    assert project.summary()["run_id"] in page.url
    assert project.summary()["verdict"] in page.inner_text("body").lower()


def test_someone_elses_index_is_not_replaced(stored_project):
    stored_project.call("dashboard", "--out", ".")
    stored_project.call("dashboard", "--out", ".")
    assert "No runs yet" in Path("index.html").read_text()
    Path("index.html").write_text("mine")
    assert "not a dashboard" in stored_project.call("dashboard", "--out", ".", code=2).stderr
    assert Path("index.html").read_text() == "mine"
