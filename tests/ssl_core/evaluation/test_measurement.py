from projects import N_ROWS, assays

from ssl_core import FewLabelRegressor
from ssl_core.evaluation.measurement import measure
from ssl_core.evaluation.splits import split_by_ratio


def test_a_method_on_labels_only_ties_with_its_twin():
    table = assays(n_given=N_ROWS)
    table["dose"] = table["dose"].mask(table.index % 3 == 0)  # the unlabelled rows move the median that fills these
    split = split_by_ratio(table.drop(columns="y"), table["y"], "regression", 0.2, 0, None, None)
    figures = measure(FewLabelRegressor("forest"), split)
    assert figures["error"] == figures["labels_only_error"] > 0
