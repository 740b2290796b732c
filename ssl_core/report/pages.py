"""Render a template as one self-contained page, in which every value is escaped."""

import math
from functools import cache
from numbers import Integral, Real
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

MISSING = "–"


def render_page(template: str, **context: Any) -> str:
    """`template` is in `templates/`. It extends `page.html`, and may import the macros of `pieces.html`."""
    return _environment().get_template(template).render(context)


def show(value: Any) -> str:
    """Any cell as a reader wants it: four significant digits, and a dash for a blank."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if not is_number(value):
        return str(value)
    if isinstance(value, Integral) or 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:z.4g}"


def percent(share: float | None, signed: bool = False) -> str:
    return MISSING if share is None or math.isnan(share) else f"{share:{'+' if signed else ''}z.1%}"


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"show": show, "percent": percent}
    environment.tests["numeric"] = is_number
    return environment
