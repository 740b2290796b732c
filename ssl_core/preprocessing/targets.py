"""Turn a partly blank target into the floats that the loop works on."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from ssl_core.errors import InputError
from ssl_core.utils.arrays import Array

BOUND = r"^\s*([<≤]|[>≥])=?\s*"
"""How a censored label starts, as in ``<1.0`` and ``>500``."""


@dataclass(frozen=True)
class Target:
    """`values` holds measurements, or positions in `classes`; NaN marks an unlabelled row.

    Classes are numbered in order of first appearance, so that renaming them changes no result.
    `censoring` is -1 where a measurement is only known to lie below its value, 1 where above, and else 0.
    """

    values: Array
    classes: Array | None = None
    censoring: Array | None = None

    def hide(self, rows: Array) -> Target:
        """The same target with `rows` blank. A class left without a label goes too, and leaves no gap."""
        values = self.values.copy()
        values[rows] = np.nan
        if self.classes is None:
            return replace(self, values=values)
        codes, kept = pd.factorize(values)
        return Target(np.where(codes < 0, np.nan, codes), self.classes[kept.astype(int)])

    def require_two_classes(self) -> None:
        if self.classes is not None and len(self.classes) < 2:
            only = self.classes.tolist()[0]
            raise InputError(f"The labelled rows hold one class only, {only!r}. Label a row of another.")


def regression_target(y: Any) -> Target:
    column, blank = _column(y)
    target = regression_values(column)
    if target.censoring is not None and np.sum(~blank & (target.censoring == 0)) < 2:
        raise InputError("Nearly every label is a limit, such as <1. Add measured ones, or pass --task classification.")
    return target


def regression_values(labels: Any) -> Target:
    """As `regression_target`, for labels that may all be blank."""
    column = np.array(labels, dtype=None if getattr(labels, "dtype", None) == np.float64 else object)
    blank, censoring = pd.isna(column), np.zeros(len(column), dtype=np.int8)
    for row in np.flatnonzero(~blank) if column.dtype == object else ():
        if isinstance(column[row], str) and (bound := re.match(BOUND, column[row])):
            column[row], censoring[row] = column[row][bound.end() :], -1 if bound[1] in "<≤" else 1
    values = np.full(len(column), np.nan)
    try:
        values[~blank] = column[~blank].astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"A regression target must hold numbers or blanks: {error}.") from None
    if np.isinf(values).any():
        raise InputError(f"The target is infinite in row {np.isinf(values).argmax()}. Correct it, or leave it blank.")
    return Target(values, censoring=censoring if censoring.any() else None)


def class_target(y: Any) -> Target:
    column, blank = _column(y)
    codes, classes = pd.factorize(column[~blank])
    if classes.dtype == object:
        kind = pd.api.types.infer_dtype(classes)
        if kind.startswith("mixed") and kind != "mixed-integer-float":
            raise InputError("Unknown label type: the classes mix text and numbers. Use one or the other.")
        if kind != "string":
            classes = np.array(classes.tolist())
    if classes.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.round(classes))).all():
        raise InputError("Unknown label type: the target is continuous. Use regression, or give classes as text.")
    values = np.full(len(column), np.nan)
    values[~blank] = codes
    (target := Target(values, classes)).require_two_classes()
    return target


def check_weights(sample_weight: Any, target: Target) -> Array:
    """A weight for each row. That of an unlabelled row plays no part, and becomes 1."""
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != target.values.shape:
        raise InputError(f"sample_weight has the shape {weights.shape}. Give one weight a row: {len(target.values)}.")
    labeled = ~np.isnan(target.values)
    if not (np.isfinite(weights) & (weights >= 0))[labeled].all():
        raise InputError("The weight of each labelled row must be a number of 0 or more.")
    if not weights[labeled].any():
        raise InputError("The weight of every labelled row is zero. Give some a positive one.")
    return np.where(labeled, weights, 1.0)


def _column(y: Any) -> tuple[Array, Array]:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) or isinstance(getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype):
        y = np.asarray(y, dtype=object)  # NumPy would turn the NaN among texts into the text "nan"
    column = column_or_1d(y, warn=True)
    blank = pd.isna(column)
    if blank.all():
        raise InputError("No row has a label. Fill in the target for a few rows.")
    return column, blank
