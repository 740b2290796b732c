import pandas as pd

from ssl_core.report.exports import to_csv, to_latex


def test_no_text_becomes_a_formula_and_numbers_stay_numbers():
    assert to_csv(pd.DataFrame({"name": ["=1+1", "b"], "@x": [-1.5, 2]})) == "name,'@x\n'=1+1,-1.5\nb,2.0\n"


def test_latex_escapes_text_and_marks_the_lowest_error():
    table = pd.DataFrame({"dataset": [r"\input{a_b} 5%"], "ratio": [0.1], "a&b": [2.0], "c": [1.23456]})
    lines = to_latex(table, bold_lowest=True).splitlines()
    assert lines[0] == r"\begin{tabular}{lrrr}"
    assert lines[2] == r"dataset & ratio & a\&b & c \\"
    assert lines[4] == r"\textbackslash{}input\{a\_b\} 5\% & 0.1 & 2 & \textbf{1.235} \\"
