from pathlib import Path

import pytest
import yaml
from projects import ROOT, assays

from flows.study.cells import run_cell
from flows.study.folder import check_folder, write_files
from flows.study.plan import plan_study
from ssl_core import InputError

ASSAYS = {"path": "assays.csv", "target": "y"}
SITES = {"path": "assays.csv", "target": "site", "drop": "y"}


def write_study(**settings):
    Path("study.yaml").write_text(yaml.safe_dump({"datasets": [ASSAYS], "methods": ["mssra"], **settings}))
    return Path("study.yaml")


def test_the_ready_study_finds_its_tables_from_any_folder(bare_project):
    assert len(plan_study(ROOT / "params" / "studies" / "regression.yaml").cells) == 32


def test_a_grid_multiplies_with_ratios_seeds_and_folds(bare_project):
    grid = {"T": [0.1, 0.2], "final_regressor": [{"class": "sklearn.linear_model.Ridge", "params": {"alpha": 2}}]}
    study = write_study(methods=["svr", {"method": "mssra", "grid": grid}], ratios=[0.5, 1], seeds=[0, 1], folds=3)
    cells = plan_study(study).cells
    assert len({cell.key for cell in cells}) == len(cells) == 3 * 2 * 2 * 3
    assert cells[-1].variant.name == "mssra T=0.2 final_regressor=Ridge(alpha=2)"


def test_each_method_meets_the_data_sets_of_its_task(bare_project):
    cells = plan_study(write_study(datasets=[ASSAYS, SITES], methods=["svr", "graph", "s3vm"])).cells
    pairs = [(cell.dataset.y.name, cell.variant.name) for cell in cells]
    assert pairs == [("y", "svr"), ("y", "graph"), ("site", "graph"), ("site", "s3vm")]


def test_a_method_may_be_the_users_own_class(bare_project):
    ridge = {"method": "sklearn.linear_model.Ridge", "grid": {"alpha": [0.5]}}
    methods = [ridge, "sklearn.semi_supervised.LabelSpreading"]
    cells = plan_study(write_study(datasets=[ASSAYS, SITES], methods=methods, ratios=0.5)).cells
    assert [cell.variant.name for cell in cells] == ["Ridge alpha=0.5", "LabelSpreading"]
    assert [run_cell(cell).answers.ndim for cell in cells] == [1, 2]


def test_a_cell_is_new_only_if_its_data_or_settings_are(bare_project):
    def key(**settings):
        return plan_study(write_study(**settings)).cells[0].key

    first = key()
    assert key(methods=["mssra", "svr"], seeds=[0, 1], metrics="max_error", post_hoc="nemenyi") == first
    assert key(folds=2) != key(folds=2, protocol="transductive-k-fold")
    assert key(datasets=[ASSAYS | {"drop": "heat"}]) != first
    assays(n_given=41).to_csv("assays.csv", index=False)
    assert key() != first


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ratio": [0.1]}, "Did you mean 'ratios'"),
        ({"baseline": "msra"}, "Did you mean 'mssra'"),
        ({"metrics": ["max_eror"]}, "Did you mean 'max_error'"),
        ({"protocol": "inverted-k-fold", "ratios": 0.1}, "Remove `ratios`"),
        ({"ratios": [10]}, "less than or equal to 1"),
        ({"methods": ["msra"]}, "Did you mean 'mssra'"),
        ({"methods": ["mssra", "s3vm"]}, "does classification"),
        ({"methods": ["svr", "svr"]}, "`name` of its own"),
        ({"methods": [{"method": "mssra", "grid": {"maxiter": [1]}}]}, "Did you mean 'max_iter'"),
        ({"datasets": [{"path": "asays.csv", "target": "y"}]}, "asays.csv"),
        ({"datasets": [ASSAYS | {"target": "does"}]}, "Did you mean 'dose'"),
        ({"datasets": [{"file": "assays.csv"}]}, "data set 1: There is no setting 'file'"),
        ({"datasets": [ASSAYS, SITES]}, "needs classification"),
        ({"seeds": list(range(1001)), "folds": 100}, "the limit is 100,000"),
    ],
)
def test_bad_input_exits_2_before_any_store_is_made(bare_project, settings, message):
    assert message in bare_project.call("compare", write_study(**settings), code=2).stderr
    assert not Path(".fewlabel").exists()


def test_the_folder_replaces_our_files_and_no_others(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="not an output of fewlabel"):
        check_folder(tmp_path, [tmp_path / "study.yaml"])
    write_files(out := tmp_path / "out", {"results.csv": b"old", "regression-ranks.csv": b"old"})
    (out / "notes.txt").touch()
    check_folder(out, [tmp_path / "study.yaml"])
    with pytest.raises(InputError, match="replace the input"):
        check_folder(out, [out / "results.csv"])
    write_files(out, {"results.csv": b"new"})
    assert sorted(file.name for file in out.glob("[!.]*")) == ["notes.txt", "results.csv", "study.json"]
