"""A run's record in MLflow, which is also its checkpoint.

Each stage writes its artifacts, then its metrics, then a tag that commits it. A resumed run repeats what has no tag.
"""

import json
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Self

import pandas as pd
from mlflow.entities import Run

from flows.pipeline import liveness
from flows.pipeline.out_folder import SUMMARY
from flows.pipeline.record import Record
from flows.settings import RunSettings
from flows.stores import tags
from flows.stores.mlflow_store import Store
from flows.stores.tags import INPUT, ITERATIONS
from ssl_core.errors import LISTED_NAMES, DamagedFileError, InputError, unknown_name
lazy from ssl_core.persistence.archive import save_model
lazy from ssl_core.stages import Checkpoint, load_checkpoint

CHECKPOINT = "checkpoint.zip"


class Ledger(Record):
    """The record of a `fewlabel run`."""

    def __init__(self, store: Store, run: Run) -> None:
        super().__init__(store, run)
        if int(self.tags[tags.FORMAT]) > tags.FORMAT_VERSION:
            raise InputError(f"Run {self.id} was made by a newer fewlabel. Upgrade to it.")
        n_parts = sum(name.startswith(tags.SETTINGS) for name in self.tags)
        stored = "".join(self.tags[f"{tags.SETTINGS}{part}"] for part in range(n_parts))
        self.settings = RunSettings.model_validate_json(stored)

    @classmethod
    def create(cls, store: Store, settings: RunSettings, name: str, extra_tags: Mapping[str, str] = {}) -> Self:
        """The settings go in with the run itself, so that no run exists that cannot be resumed."""
        text = settings.model_dump_json()
        parts = [text[start : start + tags.VALUE_LENGTH] for start in range(0, len(text), tags.VALUE_LENGTH)]
        run_tags = {
            tags.FORMAT: str(tags.FORMAT_VERSION),
            tags.KIND: "run",
            tags.JOB: settings.job,
            tags.JOB_KEY: settings.job_key(),
            tags.LEARNING_KEY: settings.learning_key(),
            **{f"{tags.SETTINGS}{number}": part for number, part in enumerate(parts)},
            **liveness.ownership(),
            **({tags.IS_EXPERIMENT: "yes"} if settings.is_experiment else {}),
            **extra_tags,
        }
        return cls(store, store.client.create_run(store.experiment_id(settings.experiment), None, run_tags, name))

    @classmethod
    def open(cls, store: Store, run_id: str) -> Self:
        """The run with this id, or the only one whose id starts so."""
        query = f"{tags.IS_RUN} and attributes.run_id LIKE '{run_id}%'"
        runs = list(store.search(query)) if re.fullmatch("[0-9a-f]+", run_id) else []
        if len(runs) > 1:
            raise InputError(f"{len(runs)} runs have an id that starts with {run_id!r}. Give more of it.")
        if not runs:
            recent = [run.info.run_id for run in islice(store.search(tags.IS_RUN, page=LISTED_NAMES), LISTED_NAMES)]
            raise InputError(f"{unknown_name('run', run_id, recent)} `fewlabel runs` lists those of this folder.")
        return cls(store, runs[0])

    def branch(self, iteration: int) -> Ledger:
        """A new, stopped run that has this one's input and its iterations before `iteration`."""
        if tags.PRUNED in self.tags or tags.FINGERPRINT not in self.tags:
            raise InputError(f"Run {self.id} holds no copy of its input. Start a new run.")
        if not 0 <= iteration <= self.last_iteration + 1:
            raise InputError(f"Run {self.id} reached iteration {self.last_iteration}. Choose one up to that.")
        links = {tags.RERUN_OF: self.id, tags.FROM_ITERATION: str(iteration), tags.PARENT: self.id}
        links |= {tags.FORMAT: self.tags[tags.FORMAT], tags.READ_AT: str(self.read_at)}
        name = f"{self.run.info.run_name} · from iteration {iteration}"
        branch = Ledger.create(self.store, self.settings.model_copy(update={"out": None}), name, links)
        with self.downloaded(INPUT) as folder:
            branch.upload(folder)
        branch.tag({tags.FINGERPRINT: self.tags[tags.FINGERPRINT]})
        for earlier in range(iteration):
            with self.downloaded(f"{ITERATIONS}/{earlier:03}") as folder:
                if checkpoint := load_checkpoint(folder / CHECKPOINT):
                    branch._commit_folder(folder, checkpoint)
        self.store.client.update_run(branch.id, "SCHEDULED")
        return Ledger.open(self.store, branch.id)

    @property
    def last_iteration(self) -> int:
        """The last one that is committed, or -1."""
        return int(self.tags.get(tags.ITERATION, -1))

    @property
    def read_at(self) -> float:
        """When it read its data."""
        return float(self.tags.get(tags.READ_AT, self.run.info.start_time / 1000))

    def how_to_go_on(self, error: BaseException) -> str | None:
        if self.last_iteration < 0 and isinstance(error, InputError):
            return None
        return f"To go on from the last finished iteration: fewlabel resume {self.id}"

    def summary(self) -> dict[str, Any]:
        with self.downloaded(SUMMARY) as file:
            return json.loads(file.read_bytes())

    def metric_prefix(self, number: int) -> str:
        """With several targets, each one's metrics are named after it, as far as MLflow allows its letters."""
        if len(self.settings.targets) == 1:
            return ""
        return re.sub(r"[^\w -]", "_", f"{number + 1} {self.settings.targets[number]}"[:100]) + "/"

    def of_target(self, number: int, metrics: Mapping[str, float]) -> dict[str, float]:
        return {self.metric_prefix(number) + name: value for name, value in metrics.items()}

    def commit(self, checkpoint: Checkpoint, labeled_sets: Mapping[int, pd.DataFrame]) -> None:
        """`labeled_sets` are by the number of their target."""
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, f"{checkpoint.iteration:03}")).mkdir()
            for number, table in labeled_sets.items():
                words = [name for name, values in table.items() if values.dtype.kind != "f"]  # readings seldom repeat
                table.to_parquet(folder / labeled_set_name(number), index=False, use_dictionary=words)
            save_model(checkpoint, folder / CHECKPOINT)
            self._commit_folder(folder, checkpoint)

    def _commit_folder(self, folder: Path, checkpoint: Checkpoint) -> None:
        self.upload(folder, ITERATIONS)
        for number in checkpoint.active:
            self.log_metrics(self.of_target(number, checkpoint.histories[number][-1]), checkpoint.iteration)
        self.tag({tags.ITERATION: str(checkpoint.iteration)})

    def last_sound_checkpoint(self) -> Checkpoint | None:
        """The last committed one, or the one before it if that is damaged or gone, and so on."""
        for iteration in range(self.last_iteration, -1, -1):
            folder = f"{ITERATIONS}/{iteration:03}"
            present = {Path(file.path).name for file in self.store.client.list_artifacts(self.id, folder)}
            if CHECKPOINT in present:
                with self.downloaded(f"{folder}/{CHECKPOINT}") as file, suppress(DamagedFileError):
                    checkpoint = load_checkpoint(file)
                    if checkpoint is None or present >= set(map(labeled_set_name, checkpoint.active)):
                        return checkpoint
        return None


def labeled_set_name(target: int) -> str:
    return f"labeled-{target + 1}.parquet" if target else "labeled.parquet"
