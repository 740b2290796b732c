"""Clocks are set, and differ between machines. That must not make a live run look dead."""

import json
import time

import psutil
import pytest

from flows.pipeline import liveness
from flows.stores import tags
from flows.stores.mlflow_store import Store
from flows.teams.sweeping import mark_killed_runs


def start_run(store, **changes):
    owner = liveness.ownership()
    owner[tags.OWNER] = json.dumps(json.loads(owner[tags.OWNER]) | changes)
    return store.client.create_run(store.experiment_id(), tags=owner).info.run_id


@pytest.mark.parametrize(("step", "restarted", "status"), [(3600, 0, "RUNNING"), (0, 5, "KILLED")])
def test_on_this_machine_only_another_process_is_not_the_owner(prefect, step, restarted, status):
    store, started = Store.open(), psutil.Process().create_time() - restarted
    run_id = start_run(store, started=started - step, after_boot=started - psutil.boot_time())
    mark_killed_runs(store, prefect)
    assert store.client.get_run(run_id).info.status == status


def test_another_machine_is_given_time_to_show_that_it_is_alive(prefect, monkeypatch):
    store, now = Store.open(), time.time()
    alive, dead = (start_run(store, host="elsewhere") for _ in range(2))

    def statuses_after(seconds):
        with monkeypatch.context() as patch:
            patch.setattr(liveness, "time", type("Clock", (), {"time": lambda: now + seconds}))
            mark_killed_runs(store, prefect)
        return [store.client.get_run(run_id).info.status for run_id in (alive, dead)]

    assert statuses_after(3600) == ["RUNNING", "RUNNING"]
    store.client.set_tag(alive, tags.HEARTBEAT, now + liveness.HEARTBEAT_SECONDS)  # by its own clock
    assert statuses_after(3601 + liveness.DOUBT_SECONDS) == ["RUNNING", "KILLED"]
