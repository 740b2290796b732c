"""Numbers and lists as a reader wants them."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import pandas as pd

MISSING = "–"
METRIC_NAMES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "pearson": "Pearson’s r",
    "error_rate": "error rate",
    "macro_f1": "macro F1",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "matthews_corrcoef": "Matthews correlation",
    "brier": "Brier score",
}
SHARES = {"error_rate", "accuracy", "balanced_accuracy", "precision", "recall"}


def show(value: Any) -> str:
    """Any cell. A number has four significant digits, or from 1,000 on at least six."""
    if is_number(value) and not isinstance(value, Integral) and abs(value) < 1000:
        return f"{value:z.4g}"
    if is_number(value) and 1000 <= abs(value) < 1e15:
        return exact(round(float(value), decimals_for(value, 6)))
    return exact(value)


def exact(value: Any) -> str:
    """A cell of the user's, with every digit that it was typed with."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if not is_number(value):
        return str(value)
    return f"{value:,}" if isinstance(value, Integral) else f"{value:z,.15g}"


def as_name(value: Any) -> str:
    """An identifier, a group or a class: 2024 is not 2,024."""
    return exact(value).replace(",", "") if is_number(value) else exact(value)


def rounded(value: float | None, scale: float | None = None, digits: int = 3) -> str:
    """To the decimal place of the last of `digits` significant digits of `scale`, such as the value's error."""
    if value is None or not math.isfinite(value):
        return MISSING
    decimals = decimals_for(scale or value, digits)
    return f"{value:z,.{decimals}f}" if decimals <= 8 and abs(value) < 1e15 else f"{value:z.{digits}g}"


def decimals_for(scale: float, digits: int) -> int:
    return max(digits - 1 - math.floor(math.log10(abs(scale))), 0) if scale and math.isfinite(scale) else 0


def percent(share: float | None, signed: bool = False, decimals: int = 1) -> str:
    return MISSING if share is None or not math.isfinite(share) else f"{share:{'+' * signed}z,.{decimals}%}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: Iterable[object], most: int = 1000) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.replace("_", " "))


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
