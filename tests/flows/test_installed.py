"""The demo runs from an installed copy, far from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from projects import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="uv builds and installs the wheel")


def test_the_demo_runs_from_a_wheel(project):
    site, folder = project.folder / "site", project.folder
    install = ["uv", "pip", "install", "--offline", "--no-build-isolation", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", site, ROOT], check=True)
    subprocess.run([site / "bin" / "fewlabel", "run"], env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert len(list(folder.glob("fewlabel-runs/*/report.html"))) == 1
    assert list(site.glob("ssl_core/models/trees/__pycache__/*.nbi")), "the installed copy ran, and cached its kernels"
