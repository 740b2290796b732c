import pandas as pd

from ssl_core.report.tables import Entry, Table, to_csv


def test_no_text_becomes_a_formula_and_numbers_stay_numbers():
    assert to_csv(pd.DataFrame({"name": ["=1+1", "b"], "@x": [-1.5, 2]})) == "name,'@x\n'=1+1,-1.5\nb,2.0\n"


def test_latex_escapes_text_and_marks_the_best():
    frame = pd.DataFrame({"name": [r"\input{a_b} 5%"], "a&b": [1000.49], "λ=1": [Entry("-1.2", "0.3", True)]})
    lines = Table.of(frame, "two\nlines").to_latex().splitlines()
    assert lines[0] == "% two lines"
    assert lines[1].endswith(r"\begin{tabular}{lrr}")
    assert lines[3] == r"name & a\&b & $\lambda$=1 \\"
    assert lines[5] == r"\textbackslash{}input\{a\_b\} 5\% & 1,000.49 & \textbf{$-$1.2}{\scriptsize\,$\pm$\,0.3} \\"
