"""Nothing of the user's is lost, and a folder's outputs only move forward."""

from pathlib import Path

from projects import SABOTAGED, assays

from flows.pipeline.out_folder import OutFolder
from flows.stores import tags


def test_typed_labels_a_second_writer_and_experiments_cost_a_job_nothing(project):
    job = ["run", "--params", project.write(method="svr", out="out", register="assay")]
    project.call(*job)
    first = project.summary()
    with OutFolder(Path("out")).claimed():
        assert "Another run is writing" in project.call(*job, code=2).stderr
    Path("out/predictions.csv").write_text(typed := Path("out/predictions.csv").read_text().replace(",,", ",7,", 1))
    assert "predictions.csv was edited" in project.call(*job, code=2).stderr
    assert len(project.runs()) == 1

    printed = " ".join(project.call(*job, "--ratio", "0.5", "--out", "out").stdout.split())
    assert "stay, since an experiment does not replace them" in printed
    assert "not registered: this is an experiment" in printed
    assert Path(project.runs()[0].data.tags[tags.OUT], "predictions.csv").exists()
    assert (project.summary(), Path("out/predictions.csv").read_text()) == (first, typed)
    assert len(project.mlflow.search_model_versions()) == 1


def test_an_older_run_that_is_resumed_leaves_newer_outputs_and_the_champion_alone(project):
    job = ["run", "--params", project.write(**SABOTAGED, out="out", register="assay", keep=1)]
    project.sabotage("raise")
    project.call(*job, code=1)
    older = project.runs()[0].info.run_id
    Path("orders").unlink()
    assays(44).to_csv("assays.csv", index=False)
    project.call(*job)
    assert "resume" not in project.call("runs").stdout

    assert "come from newer data" in project.call("resume", older, "--out", "out", code=2).stderr
    assert "come from newer data" in project.call("resume", older).stdout
    assert project.summary()["n_labeled"] == 44
    assert project.summary(project.mlflow.get_run(older).data.tags[tags.OUT])["n_labeled"] == 40
    assert [version.run_id for version in project.mlflow.search_model_versions()] == [project.summary()["run_id"]]
