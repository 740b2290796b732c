import json
import os
import time
from pathlib import Path

import pytest

from flows.pipeline.out_folder import BOOKKEEPING, OutFolder, output_names
from ssl_core import InputError

pytestmark = pytest.mark.usefixtures("bare_project")

OUT, NAMES = Path("out"), output_names(from_workbook=False)
WITH_WORKBOOK = output_names(from_workbook=True)


def write_outputs(names, content):
    with OutFolder(OUT).claimed() as folder, folder.replacing("id") as draft:
        for name in names:
            (draft / name).write_text(content)


def contents():
    return {file.name: file.read_text() for file in OUT.iterdir() if file.name != BOOKKEEPING}


def test_our_outputs_are_replaced_and_nothing_else_is_touched():
    write_outputs(WITH_WORKBOOK, "old")
    (OUT / "notes.txt").write_text("mine")
    write_outputs(NAMES, "new")
    assert contents() == dict.fromkeys(NAMES, "new") | {"notes.txt": "mine"}


@pytest.mark.parametrize("name", NAMES)
def test_someone_elses_file_is_not_replaced(name):
    OUT.mkdir()
    (OUT / name).write_text("{}")
    with pytest.raises(InputError, match="not an output of fewlabel"):
        OutFolder(OUT).check(NAMES)


@pytest.mark.parametrize("name", ["predictions.csv", "predictions.xlsx"])
def test_a_file_that_is_edited_even_during_the_run_is_neither_replaced_nor_removed(name):
    write_outputs(WITH_WORKBOOK, "old")
    with pytest.raises(InputError, match="was edited"), OutFolder(OUT).claimed() as folder, folder.replacing():
        (OUT / name).write_text("odd")
    assert contents() == dict.fromkeys(WITH_WORKBOOK, "old") | {name: "odd"}


def test_outputs_of_format_1_are_ours_until_they_are_edited():
    OUT.mkdir()
    (OUT / "predictions.csv").write_text("old")
    (OUT / "summary.json").write_text(json.dumps({"run_id": "id", "files": ["predictions.csv", "summary.json"]}))
    OutFolder(OUT).check(NAMES)
    os.utime(OUT / "predictions.csv", (time.time() + 60,) * 2)
    with pytest.raises(InputError, match="was edited"):
        OutFolder(OUT).check(NAMES)


def test_an_earlier_output_that_is_now_the_input_is_not_replaced():
    write_outputs(NAMES, "old")
    with pytest.raises(InputError, match="replace the input"):
        OutFolder(OUT).check(NAMES, [OUT / "predictions.csv"])


def test_a_workbook_that_is_open_elsewhere_leaves_the_earlier_outputs_whole(monkeypatch):
    def replace_as_windows_does(path, target, replace=Path.replace):
        if path.name == "predictions.xlsx":
            raise PermissionError
        return replace(path, target)

    write_outputs(WITH_WORKBOOK, "old")
    monkeypatch.setattr(Path, "replace", replace_as_windows_does)
    with pytest.raises(InputError, match=r"predictions\.xlsx\. If a program has it open"):
        write_outputs(WITH_WORKBOOK, "new")
    assert contents() == dict.fromkeys(WITH_WORKBOOK, "old")


@pytest.mark.parametrize("n_moves", range(2 * len(NAMES) + 1))
def test_a_kill_between_any_two_moves_is_undone_by_the_next_writer(monkeypatch, n_moves):
    moves = iter(range(n_moves))

    def replace_until_killed(path, target, replace=Path.replace):
        if next(moves, None) is None:
            raise SystemExit
        return replace(path, target)

    write_outputs(NAMES, "old")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_until_killed)
        patch.setattr(OutFolder, "_clear_up", lambda folder: None)
        with pytest.raises(SystemExit):
            write_outputs(NAMES, "new")
    assert "summary.json" not in contents() or len(contents()) == len(NAMES) * len(set(contents().values()))
    OutFolder(OUT).check(NAMES)
    with OutFolder(OUT).claimed():
        assert contents() == dict.fromkeys(NAMES, "old")
