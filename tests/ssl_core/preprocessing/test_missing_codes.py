import numpy as np
import pytest

from ssl_core.preprocessing.missing_codes import missing_codes

RNG = np.random.default_rng(0)
HEAT, INCOME = RNG.normal(5, 10, 200), RNG.lognormal(9, 1, 200)


@pytest.mark.parametrize(
    ("values", "added", "codes"),
    [
        (HEAT, [-999] * 500, [-999]),
        (HEAT, [-999.25, 9999, 9.97e36], [-999.25, 9999, 9.97e36]),
        (HEAT, [9999, 50_000, np.nan], [9999]),
        (HEAT, [-200] * 5, [-200]),
        (HEAT, [5000] * 5, []),
        (HEAT + 30, [99], []),
        (INCOME, [-999], [-999]),
        (INCOME, [9999, 99_999, -1, -1, -1], []),
        ([1, 2, 3, 4, 5], [99, -9], [-9, 99]),
        ([0, 0, 0], [999], []),
        ([4.99, 9.99, 19.99], [99.99], []),
        (np.arange(-9, 30), [-9, -9], []),
    ],
)
def test_a_code_looks_like_one_and_lies_far_from_the_rest(values, added, codes):
    assert missing_codes(np.array([*values, *added], dtype=float)).tolist() == codes
