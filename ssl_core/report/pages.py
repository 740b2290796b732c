"""Render a template as one self-contained page, in which every value is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ssl_core.report.formats import capitalized, count, percent, show


def render_page(template: str, **context: Any) -> str:
    """`template` is in `templates/`. It extends `page.html`, and may import the macros of `pieces.html`."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ssl_core.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"show": show, "percent": percent, "counted": count, "capitalized": capitalized}
    return environment
