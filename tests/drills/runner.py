"""Running one drill from start to result."""

import asyncio
import os
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from celery import Celery
from celery.exceptions import OperationalError
from redis import RedisError

from deploy.local.cluster import Cluster
from deploy.local.parts import CannotStart
from tests.drills.client import RECOVERY_SECONDS, DrillFailure, TeamClient
from tests.drills.disk import small_disk
from tests.drills.scenario import Scenario, new_spec
from tests.support.receiver import StubReceiver
from tests.support.services import scratch_folder

SETTINGS = {
    # Or each new data folder would fetch the encoder.
    "FIVEWIRE_SCREENING": "on" if os.environ.get("FIVEWIRE_ENCODER") else "off",
    "FIVEWIRE_PRIVATE_RECEIVERS": "on",
}


@dataclass
class DrillResult:
    failures: list[str] = field(default_factory=list)
    messages: int = 0
    retries: Counter = field(default_factory=Counter)
    longest_waits: dict[str, float] = field(default_factory=dict)  # the operator's, in seconds


@contextmanager
def drill_cluster(database):
    with scratch_folder() as folder, small_disk(folder / "database"):
        options = ["-c", "max_wal_size=64MB", "-c", "min_wal_size=8MB"]  # to fit the small disk
        with Cluster(folder, 0, database, SETTINGS, options) as cluster:
            yield cluster


def run_drill(cluster, drill, seconds):
    result = DrillResult()
    starts = {name: part.starts for name, part in cluster.parts.items()}
    try:
        asyncio.run(_run(TeamClient(cluster, new_spec()), drill, seconds, result))
    except* (DrillFailure, CannotStart) as failures:
        result.failures += map(str, failures.exceptions)
    for name, part in cluster.parts.items():
        if part.starts > starts[name] and name not in drill.restarts:
            result.failures.append(f"{name} died")
    return result


async def _run(team, drill, seconds, result):
    result.retries = team.retries
    with StubReceiver() as receiver:
        async with team, asyncio.TaskGroup() as tasks:
            scenario = Scenario(team, receiver, seconds)
            await scenario.start(tasks)
            scenario.waits.clear()
            await drill.inject(scenario)
            await scenario.wait_for_progress()
            result.longest_waits = {what: max(waits) for what, waits in scenario.waits.items()}
            await asyncio.to_thread(_await_workers, team.cluster)
            result.failures += await scenario.verify()
            result.messages = len(scenario.load.history.log)
            await _await_wakeups(team)
            await team.call("owner", "DELETE", "/receivers/chat", expect=(200, 204))


def _await_workers(cluster):
    """The servers would hide a worker that never came back, by running its jobs themselves."""
    deadline, first = time.monotonic() + RECOVERY_SECONDS, {}
    with Celery(broker=cluster.environment["REDIS_URL"], set_as_current=False) as app:
        while time.monotonic() < deadline:
            workers = {}
            with suppress(RedisError, OperationalError):  # a connection from before a restart
                workers = app.control.inspect(limit=2).stats() or {}
            taken = {name: sum(worker["total"].values()) for name, worker in workers.items()}
            if sum(taken[name] > first.setdefault(name, taken[name]) for name in taken) == 2:
                return
            time.sleep(0.2)
    raise DrillFailure("the workers do not both take jobs again")


async def _await_wakeups(team):
    """Likewise the one-second poll would hide a server that no longer hears from the other."""
    deadline = time.monotonic() + RECOVERY_SECONDS
    for sending, waiting in [("server-1", "server-2"), ("server-2", "server-1")]:
        quick = 0
        while quick < 3:
            if time.monotonic() > deadline:
                raise DrillFailure(f"{sending} no longer wakes the readers of {waiting}")
            mail = asyncio.create_task(team.get("lead", "/inbox", wait=30, via=waiting))
            await asyncio.sleep(0.1)
            goal = {"to": "lead", "kind": "instruction", "body": "Carry on."}
            sent = await team.post("owner", "/messages", goal, via=sending)
            sent_at = time.monotonic()
            await mail
            quick = quick + 1 if time.monotonic() - sent_at < 0.3 else 0
            await team.post("lead", "/acks", {"seqs": [sent["seq"]]})
