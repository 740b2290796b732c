import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import pytest

from ssl_core.report.charts import Series, chart

NAMES = ["_first", "$x^{$ <b>", "強度\x00", "Холестерин"]


def lines(names=NAMES):
    return chart("", [Series(name, [0, 1, 2], [1000.1, None, 1000.5]) for name in names])


def texts(figure):
    return [text.text.strip("\u200b ") for text in ElementTree.fromstring(figure.svg).iterfind(".//{*}text")]


def test_names_stay_text_and_ticks_keep_the_digits_that_differ():
    assert texts(lines())[-4:] == [name.strip("\x00") for name in NAMES]
    assert "1,000.2" in texts(lines())


@pytest.mark.parametrize("kind", ["svg", "pdf"])
def test_a_figure_is_the_same_each_time_whatever_the_callers_settings_and_leaves_them_alone(kind):
    first = getattr(lines(), kind)
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "lines.linestyle": ":"}):
        before = {name: mpl.rcParams[name] for name in mpl.rcParams if name != "backend"}
        assert getattr(lines(), kind) == first
        assert {name: mpl.rcParams[name] for name in before} == before


def test_matplotlib_is_imported_only_to_draw():
    code = "import sys, ssl_core.report.run, ssl_core.report.study; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
