"""What a run shows in the two UIs: each links to the other, and Prefect shows the verdict."""

import re
import string

from prefect.artifacts import create_link_artifact, create_markdown_artifact

from flows.pipeline.record import Record
from flows.stores import tags
from flows.stores.prefect_server import flow_run_url
lazy from ssl_core.summary import Summary, summaries

MLFLOW_DESCRIPTION = "mlflow.note.content"


def link_runs(ledger: Record) -> None:
    url = flow_run_url(ledger.tags[tags.FLOW_RUN])
    ledger.tag({tags.FLOW_RUN_URL: url, MLFLOW_DESCRIPTION: f"[This run in Prefect]({url})"})
    create_link_artifact(ledger.store.run_url(ledger.run), f"MLflow run {ledger.id}", key="mlflow-run")


def show_verdict(ledger: Record, summary: Summary) -> None:
    title = f"Verdict: {ledger.tags[tags.VERDICT]}"
    sentences = [
        text for of in summaries(summary) for text in (f"{of['target']}: {of['verdict_sentence']}", *of["notes"])
    ]
    paragraphs = map(_as_plain_text, filter(None, [*sentences, ledger.tags.get(tags.REGISTRATION)]))
    create_markdown_artifact("\n\n".join([f"## {title}", *paragraphs]), key="verdict", description=title)


def _as_plain_text(text: str) -> str:
    """Notes quote column names, which must not become links or images."""
    return re.sub(f"([{re.escape(string.punctuation)}])", r"\\\1", " ".join(text.split()))
