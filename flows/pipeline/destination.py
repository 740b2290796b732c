"""Which folder a run writes to. Outputs only move forward, and an experiment never replaces those of a job."""

import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from flows.pipeline.ledger import Ledger
from flows.pipeline.out_folder import DEFAULT_PARENT, OutFolder
from flows.settings import RunSettings
from flows.stores import tags
from flows.stores.home import project_folder


def obstacle(folder: OutFolder, settings: RunSettings, ledger: Ledger | None = None) -> str | None:
    """Why the folder's outputs must stay. A run that has yet to read its data will have the newest."""
    held = folder.manifest()
    if not held.run_id or (ledger and held.run_id == ledger.id):
        return None
    if settings.is_experiment != held.is_experiment:
        return "an experiment does not replace them" if settings.is_experiment else None
    if ledger and tags.FINGERPRINT in ledger.tags and ledger.read_at < held.read_at:
        return "they come from newer data"
    return None


class Destination(ExitStack):
    """Holds the folder that was asked for from before the data is read until the run ends, if the run may have it."""

    def __init__(self, settings: RunSettings, resumed: Ledger | None) -> None:
        super().__init__()
        self.folder: OutFolder | None = None
        self._note = ""
        if wanted := (resumed and resumed.tags.get(tags.OUT)) or settings.out:
            folder = OutFolder(Path(wanted))
            # Asked before the claim, so as not to hold up the folder's own job; and after, as that may just have ended.
            if not (reason := obstacle(folder, settings, resumed)):
                self.enter_context(folder.claimed())
                reason = obstacle(folder, settings, resumed)
            if reason:
                self._note = f"The outputs in {wanted} stay, since {reason}. This run's are in a folder of their own."
                self.close()
            else:
                self.folder = folder

    def settle(self, ledger: Ledger) -> OutFolder:
        """That folder, or else one of the run's own."""
        if self.folder is None:
            started = datetime.fromtimestamp(ledger.run.info.start_time / 1000)
            own = project_folder() / DEFAULT_PARENT / f"{started:%Y-%m-%d-%H%M}-{ledger.id[:8]}"
            self.folder = self.enter_context(OutFolder(own).claimed())
        ledger.tag({tags.OUT: str(self.folder.path)} | ({tags.DIVERTED: self._note} if self._note else {}))
        if tags.FINGERPRINT not in ledger.tags:  # later than the folder's own, even if the clock has been set back
            ledger.tag({tags.READ_AT: str(max(time.time(), self.folder.manifest().read_at + 0.001))})
        return self.folder
