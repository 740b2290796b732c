"""The runs of a deployment, on a real server. They run in this process, which saves a runner's imports."""

from pathlib import Path

import pandas as pd
import pytest
from prefect.flow_engine import run_flow
from prefect.states import Pending
from projects import assays

from flows.flow import fill_in
from flows.settings import load_settings
from flows.stores import tags
from flows.teams.deployments import deployment_of


@pytest.fixture
def deploy(project, prefect, request):
    def deployed(**settings):
        file = project.write(name=request.node.name, out="out", register="assay", **settings)
        deployment = prefect.read_deployment(deployment_of(load_settings(Path(file))).apply())

        def tick(name=None, **changes):
            parameters = {"settings": deployment.parameters["settings"] | changes}
            created = prefect.create_flow_run_from_deployment(
                deployment.id, parameters=parameters, name=name, state=Pending()
            )
            run_flow(fill_in, flow_run=created, return_type="state")
            return prefect.read_flow_run(created.id)

        return tick

    return deployed


def test_a_custom_run_is_an_experiment_and_only_outputs_that_are_there_are_skipped(project, deploy):
    tick = deploy(method="svr")
    first, job_run = tick(), project.summary()["run_id"]
    assert first.name == project.runs()[0].info.run_name
    assert " · svr · " in first.name

    assert tick("try-forest", method="forest").name == project.runs()[0].info.run_name == "try-forest"
    assert " · out" in tick(out="elsewhere").name.replace("other ", "")
    assert project.summary("elsewhere")["method"] == "svr"
    assert "--trust this" in tick(method="this.Anything").state.message
    assert project.summary()["run_id"] == job_run
    assert [version.run_id for version in project.mlflow.search_model_versions()] == [job_run]
    assert [run.info.run_id for run in project.runs() if tags.IS_EXPERIMENT not in run.data.tags] == [job_run]

    assert tick(task=None, ratio=None, views=None).state.name == "Skipped", "the form sends what is not set"
    Path("out/predictions.csv").unlink()
    assert tick().state.name == "Completed"
    assert Path("out/predictions.csv").exists()


def test_several_targets_keep_their_tasks_and_share_a_champion(project, deploy):
    def save(n_given, grades):
        table = assays(n_given, 80).drop(columns="sample")
        grade = pd.qcut(table["dose"], grades, labels=False).map(int if grades > 3 else "g{}".format)
        table.assign(grade=grade.where(table.index < n_given + 4)).to_csv("assays.csv", index=False)

    save(20, grades=2)
    tick = deploy(target=["y", "grade"], method="graph")
    assert tick().state.name == "Completed"
    assert tick().state.name == "Skipped"
    save(60, grades=25)  # on its own, this would be read as a measurement
    assert tick().state.name == "Completed"
    assert [of["task"] for of in project.summary()["targets"].values()] == ["regression", "classification"]
    assert "on 40 new labels of y" in project.runs()[0].data.tags[tags.REGISTRATION]

    project.call("predict", "models:/assay@champion", "assays.csv", "--out", "answers.csv")
    assert {"y_lower", "grade_prediction"} <= set(pd.read_csv("answers.csv"))
    project.call("dashboard")
    assert Path("dashboard/index.html").read_text(encoding="utf-8").count("<figure>") == 6
