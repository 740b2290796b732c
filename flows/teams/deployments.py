"""A params file as a Prefect deployment."""

import re
from pathlib import Path

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Interval
from prefect.schedules import Schedule as PrefectSchedule
from prefect.types.entrypoint import EntrypointType

from flows.flow import fill_in
from flows.pipeline.out_folder import DEFAULT_PARENT
from flows.settings import RunSettings, Schedule
from ssl_core.errors import InputError

ONE_AT_A_TIME = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)


def with_fixed_out_folder(settings: RunSettings) -> RunSettings:
    """Whoever reads a schedule's outputs needs one place for them, and a new folder each night would fill the disk."""
    folder = settings.out or Path(DEFAULT_PARENT, re.sub(r'[<>:"/\\|?*]', "-", settings.job)).absolute()
    return settings.model_copy(update={"out": str(folder)})


def deployment_of(settings: RunSettings) -> RunnerDeployment:
    try:
        return RunnerDeployment.from_flow(
            fill_in,
            name=settings.job,
            schedule=_prefect_schedule(settings.schedule) if settings.schedule else None,
            paused=False,
            concurrency_limit=ONE_AT_A_TIME,
            parameters={"settings": settings.model_dump(mode="json", exclude_none=True, exclude={"schedule"})},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except ValueError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ") if hasattr(error, "errors") else error
        raise InputError(f"Cannot deploy {settings.job!r}: {reason}") from None


def _prefect_schedule(schedule: Schedule) -> PrefectSchedule:
    if schedule.interval:
        return Interval(schedule.interval, timezone=schedule.timezone)
    return Cron(str(schedule.cron), timezone=schedule.timezone)
