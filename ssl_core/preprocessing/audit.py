"""Why a model cannot use some cells of new rows."""

from dataclasses import dataclass
from enum import StrEnum

from ssl_core.utils.arrays import Array


class Cause(StrEnum):
    BLANK = "blank"
    UNSEEN = "a category that the training rows do not have"
    OTHER_UNITS = "in other units than in training"
    WILD = "far outside the training range"


@dataclass(frozen=True)
class Trouble:
    """`rows` is a mask. A wild cell is encoded as the nearer end of the training range, and the others as blanks."""

    column: str
    cause: Cause
    rows: Array
