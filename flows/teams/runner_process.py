"""The process that serves deployments. Its arguments are their settings as JSON, and it prints their ids."""

import asyncio
import os
import sys
from typing import TextIO

lazy from prefect.runner import Runner

from flows.stores.children import await_start, end_with_parent, write_output_to
from flows.stores.home import home, log_file
lazy from flows.settings import RunSettings
lazy from flows.teams.deployments import deployment_of

POLL_SECONDS = 2


async def serve(all_settings: list[str], parent: TextIO) -> None:
    runner = Runner("fewlabel", query_seconds=POLL_SECONDS, prefetch_seconds=0, pause_on_shutdown=False)
    deployments = [deployment_of(RunSettings.model_validate_json(settings)) for settings in all_settings]
    with parent:
        print(*[await runner.aadd_deployment(deployment) for deployment in deployments], file=parent)
    await_start()
    await runner.start()


if __name__ == "__main__":
    end_with_parent()
    os.chdir(home())  # Prefect imports the flow from here, where no `flows` folder of the user's can shadow ours
    pipe = os.fdopen(os.dup(1), "w")
    write_output_to(log_file("deployments"))
    asyncio.run(serve(sys.argv[1:], pipe))
