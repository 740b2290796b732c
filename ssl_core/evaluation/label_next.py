"""Rank the unlabelled rows by how much measuring each would teach."""

from typing import Any

import numpy as np

from ssl_core.evaluation.splits import Split
from ssl_core.features import Array


def rank_rows(predictor: Any, problem: Any, split: Split, validation: Any, answers: Array, stretch: Array) -> Array:
    """Input rows, the most useful first."""
    blank = np.setdiff1d(np.arange(len(answers)), np.union1d(split.given, split.test))
    return blank[np.argsort(-stretch[blank], kind="stable")]
