import numpy as np
import pytest

from ssl_core.ensemble.links import Rescaling

LINK = Rescaling(0.0, 1.0, least=-2.0, most=2.0)
WEIGHTS = np.array([[0.3], [0.3], [0.4]])


@pytest.mark.parametrize(
    ("scores", "mixed"),
    [
        pytest.param([-2, 1, 2], 0.5, id="within the labels"),
        pytest.param([1, 1, 500], 1.8, id="one runs away"),
        pytest.param([-1, -1, -500], -1.8, id="one runs away downwards"),
        pytest.param([2, 10, 10.5], 7.8, id="most follow a trend"),
    ],
)
def test_a_member_goes_far_beyond_the_labels_only_with_the_majority(scores, mixed):
    assert LINK.mix(np.array(scores, float)[:, None], WEIGHTS) == pytest.approx([mixed])
