"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from projects import ROOT
from typer.main import get_command

from flows.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page_file", PAGES, ids=lambda page: page.name)


def blocks(page_file):
    return re.findall(r"^```(\w+)\n(.*?)^```", page_file.read_text(), re.DOTALL | re.MULTILINE)


def run_command(project, words):
    """Those that need a person, a cluster or a file of the reader's are only parsed."""
    absent = [word for word in words[1:2] if Path(word).suffix and not Path(word).exists()]
    if words[0] == "up" or "--dask" in words or absent:
        get_command(app).commands[words[0]].make_context(words[0], words[1:])
    else:
        project.call(*(project.runs()[0].info.run_id if word == "RUN_ID" else word for word in words))


@every_page
def test_examples_run(project, page_file):
    for folder in ("data", "params"):
        shutil.copytree(ROOT / folder, folder)
    namespace = {"__name__": __name__}
    for language, text in blocks(page_file):
        if language == "python":
            exec(compile(text, page_file.name, "exec", dont_inherit=True), namespace)
        elif language == "yaml" and (name := re.match(r"# (\S+\.yaml)", text)):
            Path(name[1]).write_text(text)
        elif language in ("bash", "sh", "console"):
            for command in re.findall(r"(?:^|uv run )fewlabel (.*)", text, re.MULTILINE):
                run_command(project, shlex.split(command, comments=True))


@every_page
def test_links_lead_somewhere(page_file):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page_file.read_text()):
        target = page_file.parent / path if path else page_file
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
