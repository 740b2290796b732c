"""What was asked of Prefect: a job as it is deployed, or something else; and under which name."""

import re
from contextlib import suppress
from datetime import datetime

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from pydantic import ValidationError

from flows.settings import RunSettings
from flows.stores.home import project_folder
from flows.stores.prefect_internals import is_generated_name

SHOWN_VALUE_LENGTH = 30


def requested_settings(prefect: SyncPrefectClient, flow_run: FlowRun, settings: RunSettings) -> RunSettings:
    """A run whose settings differ from its deployment's is an experiment, and leaves the job's folder alone."""
    asked = flow_run.parameters.get("settings")
    if isinstance(asked, dict) and settings.data != asked.get("data"):  # a password, as typed into the form
        prefect.update_flow_run(
            flow_run.id, parameters=flow_run.parameters | {"settings": asked | {"data": settings.data}}
        )
    settings = settings.starting_at(project_folder())
    if not flow_run.deployment_id or flow_run.auto_scheduled:
        return settings
    with suppress(ValidationError):  # a deployment with no settings of its own is no job
        deployed = prefect.read_deployment(flow_run.deployment_id).parameters.get("settings")
        usual = RunSettings.model_validate(deployed).starting_at(project_folder()).model_dump()
        if changes := {name: value for name, value in settings.model_dump().items() if value != usual[name]}:
            told = ", ".join(_tell(name, value) for name, value in changes.items())
            return settings.model_copy(update={"changes": told, "out": changes.get("out")})
    return settings


def _tell(name: str, value: object) -> str:
    return f"{name}={value}" if len(str(value)) <= SHOWN_VALUE_LENGTH else f"other {name}"


def name_flow_run(prefect: SyncPrefectClient, flow_run: FlowRun, settings: RunSettings) -> str:
    """Unless a person has named it. Returns the name."""
    is_from_form = re.fullmatch("[A-Z][a-z]+-[A-Z][a-z]+", flow_run.name)  # as the form suggests, or else as typed
    if not (is_from_form or is_generated_name(flow_run.name)):
        return flow_run.name
    ending = flow_run.name if is_from_form else flow_run.id.hex[-4:]
    name = f"{settings.run_name(f'{datetime.now():%m-%d %H:%M}')} · {ending}"
    prefect.update_flow_run(flow_run.id, name=name)
    return name
