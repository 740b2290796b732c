import numpy as np
import pytest

from ssl_core.errors import InputError
from ssl_core.preprocessing.encoding import fit_encoder


def test_absent_features_are_zero_and_a_label_may_be_blank(read):
    table = read("# made up\n+1 qid:3 1:0.5 3:2e1 # remark\n? 2:-1\n1:4\n-1\n")
    assert table == {
        "label": [1, None, None, -1],
        "feature_1": [0.5, 0, 4, 0],
        "feature_2": [0, -1, 0, 0],
        "feature_3": [20, 0, 0, 0],
    }


def test_new_rows_need_not_reach_the_last_feature(load):
    encoder, _ = fit_encoder(load("1 1:1 3:1\n2 2:1\n").frame.drop(columns="label"))
    np.testing.assert_array_equal(encoder.transform(load("1 1:1\n").frame), [[1, 0, 0]])


def test_times_are_no_features(load):
    assert load("2024-01-05 10:30,1\n2024-01-06 11:45,2\n").format == "CSV"


@pytest.mark.parametrize(("line", "cause"), [("1 2:x", "Line 3"), ("1 2:1 2:3", "Line 3"), ("1 999999999:1", "limit")])
def test_a_damaged_line_is_refused(read, line, cause):
    with pytest.raises(InputError, match=cause):
        read(f"1 1:1\n2 1:2\n{line}\n")


def test_zero_beside_plus_and_minus_one_is_no_class(read):
    assert read("+1 1:1\n0 1:2\n-1 1:3\n")["label"] == [1, None, -1]
    assert read("1 1:1\n0 1:2\n")["label"] == [1, 0]
    assert read("1 1:1\n0 1:2\n-1 1:3\n2 1:3\n")["label"] == [1, 0, -1, 2]
