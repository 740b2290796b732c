"""All that we need of Prefect and that has no public API. This file is why its version is bound so tightly."""

import asyncio
from typing import Any

lazy from coolname.data import config as word_lists
lazy from prefect.events.worker import EventsWorker
lazy from prefect.logging.handlers import APILogWorker
lazy from prefect.server.api.server import create_app
lazy from prefect.server.database import provide_database_interface


def server_app() -> Any:
    """What `prefect server start` serves. That command can neither wait until it is needed nor take middleware."""
    return create_app(final=True)


def migrate_database() -> None:
    asyncio.run(provide_database_interface().create_db())


def is_generated_name(name: str) -> bool:
    """Prefect does not record whether a person named a run. Its own names are a word and an animal, from coolname."""
    word, _, animal = name.partition("-")
    lists: dict[str, Any] = word_lists
    words = {word for listed in lists.values() for word in listed.get("words", [])}
    animals = [lists[kind] for kind in lists["subj"]["lists"]]
    return word in words and any(animal in listed.get("words", []) for listed in animals)


def send_pending_records(timeout_seconds: float) -> None:
    """Prefect sends task states and logs from background threads, and waits for those only at exit."""
    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=timeout_seconds)
