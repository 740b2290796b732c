import json
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
from dask_cluster import dask_cluster
from projects import FEWLABEL, N_GIVEN, ROOT, SABOTAGED, assays, background, free_port

from flows.pipeline.model_folder import ONLY_FOR_FLOWS
from flows.teams.stack import await_answer

ANSWERS = ["prediction", "lower", "upper"]


def test_every_way_to_a_model_gives_the_answers_of_the_run(project):
    table = assays()
    table.loc[100, "heat"] = -200
    table.to_csv("assays.csv", index=False)
    project.call("run", "--params", project.write(method="m5", missing=-200, out="out", register="assay"))
    expected, run_id = pd.read_csv("out/predictions.csv")[ANSWERS][N_GIVEN:], project.summary()["run_id"]
    new = table[N_GIVEN:].drop(columns="y").iloc[:, ::-1]
    new.to_csv("new.csv", index=False, sep=";", decimal=",")
    for model in ("out/model", "out", run_id, run_id[:8], "models:/assay@champion", "models:/assay/1"):
        project.call("predict", model, "new.csv", "--out", "answers.parquet")
        answers = pd.read_parquet("answers.parquet")
        np.testing.assert_allclose(answers[ANSWERS], expected)
        assert answers["sample"].tolist() == new["sample"].tolist()

    new.drop(columns="dose").to_csv("short.csv", index=False)
    for arguments, message in [
        (["out", "short.csv", "--out", "x.csv"], "dose"),
        (["out", "new.csv", "--out", "new.csv"], "replace the input"),
        (["out", "new.csv", "--out", "short.csv"], "not an output of fewlabel"),
        (["out", "new.csv", "--out", "out/predictions.csv"], "not an output of fewlabel"),
        (["models:/asay@champion", "new.csv", "--out", "x.csv"], "Did you mean 'assay'"),
        (["models:/assay/7", "new.csv", "--out", "x.csv"], "no version 7"),
        (["new.csv", "new.csv", "--out", "x.csv"], "not a fewlabel file"),
    ]:
        assert message in project.call("predict", *arguments, code=2).stderr
    assert not Path("x.csv").exists()

    port = free_port()
    serve = ["-m", "mlflow", "models", "serve", "-m", "out/model", "--env-manager", "local", "-p", port]
    with background(sys.executable, *serve, env={"PATH": f"{FEWLABEL.parent}:/usr/bin:/bin", "DO_NOT_TRACK": "1"}):
        await_answer(f"http://127.0.0.1:{port}/ping")
        body = json.dumps({"dataframe_records": new.to_dict("records")}).encode()
        with urlopen(
            Request(f"http://127.0.0.1:{port}/invocations", body, {"Content-Type": "application/json"})
        ) as reply:
            np.testing.assert_allclose(pd.DataFrame(json.load(reply)["predictions"])[ANSWERS], expected)


def test_a_users_estimator_loads_only_when_trusted_and_the_folders_code_never_runs(project):
    project.call("run", "--params", project.write(**SABOTAGED, out="out"))
    Path("out/model/code/ssl_core/__init__.py").write_text("raise SystemExit('code from the model')")
    arguments = ["predict", "out/model", "assays.csv", "--out", "answers.csv"]
    assert "--trust saboteur" in project.call(*arguments, code=2).stderr
    script = "import sys; from flows.cli import app; app(standalone_mode=False); print('prefect' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments, "--trust", "saboteur"], text=True)
    assert printed.splitlines() == ["160 rows answered: answers.csv", "False"]


def test_a_models_requirements_are_enough_to_serve_it(project):
    project.call("run", "--params", project.write(method="svr", out="out"))
    script = f"""
import sys
sys.modules.update(dict.fromkeys({["flows", *ONLY_FOR_FLOWS]}))
import mlflow.pyfunc, pandas
print(len(mlflow.pyfunc.load_model("out/model").predict(pandas.read_csv("assays.csv"))))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "160"
    assert "numba==" in Path("out/model/requirements.txt").read_text()


def test_a_column_that_is_blank_throughout_is_named_and_no_answers_appear(project):
    project.call("run", "--params", project.write(method="svr", out="out"))
    assays().assign(dose=None).to_csv("new.csv", index=False)
    assert "dose" in project.call("predict", "out", "new.csv", "--out", "answers.csv", code=2).stderr
    assert not Path("answers.csv").exists()
    assays().assign(dose=lambda table: table["dose"].mask(table.index < 50)).to_csv("new.csv", index=False)
    assert "dose" in project.call("predict", "out", "new.csv", "--out", "answers.csv").stdout


def test_dask_answers_a_folder_of_parts_as_one_process_does(bare_project):
    Path("parts").mkdir()
    for part in range(4):
        assays()[40 * part : 40 * part + 40].to_parquet(f"parts/part-{part}.parquet", index=False)
    arguments = ["predict", ROOT / "tests/fixtures/format-1/runs/served.fewlabel", "parts", "--out"]
    bare_project.call(*arguments, "here.csv")
    with dask_cluster(bare_project.folder / "workers", n_workers=1) as (address, _):
        assert "160 rows" in bare_project.call(*arguments, "there.csv", "--dask", address).stdout
    assert Path("there.csv").read_text() == Path("here.csv").read_text()
