import json
from pathlib import Path

import pytest

from flows.pipeline.out_folder import check_out_folder, output_names, replacing
from ssl_core import InputError

pytestmark = pytest.mark.usefixtures("bare_project")

OUT, NAMES = Path("out"), output_names(from_workbook=False)


def write_outputs(names, content):
    with replacing(OUT, "id") as draft:
        for name in names:
            (draft / name).write_text(content)
        (draft / "summary.json").write_text(json.dumps({"format": 1, "run_id": "id", "verdict": "", "files": names}))


def test_our_outputs_are_replaced_and_nothing_else_is_touched():
    write_outputs(output_names(from_workbook=True), "old")
    (OUT / "notes.txt").write_text("mine")
    check_out_folder(OUT, NAMES, Path("assays.csv"))
    write_outputs(NAMES, "new")
    assert {file.name for file in OUT.iterdir()} == {*NAMES, "notes.txt"}
    assert (OUT / "predictions.csv").read_text() == "new"


@pytest.mark.parametrize("name", NAMES)
def test_someone_elses_file_is_not_replaced(name):
    OUT.mkdir()
    (OUT / name).write_text("{}")
    with pytest.raises(InputError, match="not an output of fewlabel"):
        check_out_folder(OUT, NAMES, Path("assays.csv"))


def test_an_earlier_output_that_is_now_the_input_is_not_replaced():
    write_outputs(NAMES, "old")
    with pytest.raises(InputError, match="replace the input"):
        check_out_folder(OUT, NAMES, OUT / "predictions.csv")


def test_a_failure_leaves_the_earlier_outputs_whole():
    write_outputs(NAMES, "old")
    with pytest.raises(FileNotFoundError):
        write_outputs(["predictions.csv", "no/such/folder"], "new")
    assert {file.name for file in OUT.iterdir()} == set(NAMES)
    assert (OUT / "predictions.csv").read_text() == "old"
