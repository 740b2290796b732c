from pathlib import Path

from projects import SABOTAGED, assays

from flows.stores import mlflow_store

HOSTILE = "<img src=x onerror=alert(1)>"


def test_the_site_shows_champions_histories_and_stopped_runs(project, request, monkeypatch):
    for n_given in (20, 60):
        assays(n_given).to_csv("assays.csv", index=False)
        project.call("run", "--params", project.write(method="mssra", name=HOSTILE, register="assay", out="out"))
    project.sabotage("raise", 0)
    monkeypatch.setattr("ssl_core.stages.Inputs.rehearse", lambda inputs: None)
    project.call("run", "--params", project.write(**SABOTAGED, experiment="other"), code=1)

    monkeypatch.setattr(mlflow_store, "PAGE_SIZE", 1)
    project.call("dashboard", "--out", "site")
    page = request.getfixturevalue("page")  # late, as its event loop would make Prefect's calls asynchronous
    page.goto(Path("site/index.html").absolute().as_uri())
    text = page.inner_text("body")
    for expected in [
        "3 runs",
        HOSTILE,
        "Champion: assay version 2",
        f"fewlabel resume {project.runs()[0].info.run_id}",
    ]:
        assert expected in text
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
