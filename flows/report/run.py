"""A run's `report.html`."""

from html import escape
from typing import Any

from ssl_core.evaluation.assessment import Assessment
from ssl_core.evaluation.splits import Split


def render_run_report(
    *,
    title: str,
    summary: dict[str, Any],
    reading_notes: list[str],
    history: list[dict[str, float]],
    split: Split,
    assessment: Assessment,
) -> str:
    return f"<!doctype html><meta charset=utf-8><title>{escape(title)}</title><p>{escape(assessment.verdict.sentence)}"
