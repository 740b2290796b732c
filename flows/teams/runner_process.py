"""The process that serves deployments. Its arguments are their settings as JSON, and it prints their ids."""

import asyncio
import os
import sys
import threading

lazy from prefect.runner import Runner

from flows.stores.children import end_with_parent, write_output_to
from flows.stores.home import home, log_file
lazy from flows.settings import RunSettings
lazy from flows.teams.deployments import deployment_of

POLL_SECONDS = 2


async def serve(all_settings: list[str], told_to_start: threading.Event) -> None:
    runner = Runner("fewlabel", query_seconds=POLL_SECONDS, prefetch_seconds=0, pause_on_shutdown=False)
    deployments = [deployment_of(RunSettings.model_validate_json(settings)) for settings in all_settings]
    with os.fdopen(os.dup(1), "w") as parent:
        write_output_to(log_file("deployments"))
        print(*[await runner.aadd_deployment(deployment) for deployment in deployments], file=parent)
    await asyncio.to_thread(told_to_start.wait)
    await runner.start()


if __name__ == "__main__":
    told = end_with_parent()
    os.chdir(home())  # Prefect imports the flow from here, where no `flows` folder of the user's can shadow ours
    asyncio.run(serve(sys.argv[1:], told))
