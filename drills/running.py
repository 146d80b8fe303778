"""Running one drill from start to verdict."""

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
from drills.calling import PATIENCE, Fault, Team
from drills.disk import small_disk
from drills.scene import Scene, new_spec
from tests.support.receiver import Service
from tests.support.services import scratch_folder

SETTINGS = {
    # Or each new data folder would fetch the encoder.
    "FIVEWIRE_SCREENING": "on" if os.environ.get("FIVEWIRE_ENCODER") else "off",
    "FIVEWIRE_PRIVATE_RECEIVERS": "on",
}


@dataclass
class Outcome:
    faults: list[str] = field(default_factory=list)
    messages: int = 0
    setbacks: Counter = field(default_factory=Counter)
    longest_waits: dict[str, float] = field(default_factory=dict)  # the operator's, in seconds


@contextmanager
def drill_cluster(database):
    with scratch_folder() as folder, small_disk(folder / "database"):
        options = ["-c", "max_wal_size=64MB", "-c", "min_wal_size=8MB"]  # to fit the small disk
        with Cluster(folder, 0, database, SETTINGS, options) as cluster:
            yield cluster


def run_drill(cluster, drill, seconds):
    outcome = Outcome()
    starts = {name: part.starts for name, part in cluster.parts.items()}
    try:
        asyncio.run(_run(Team(cluster, new_spec()), drill, seconds, outcome))
    except* (Fault, CannotStart) as faults:
        outcome.faults += map(str, faults.exceptions)
    for name, part in cluster.parts.items():
        if part.starts > starts[name] and name not in drill.restarts:
            outcome.faults.append(f"{name} died")
    return outcome


async def _run(team, drill, seconds, outcome):
    outcome.setbacks = team.setbacks
    with Service() as receiver:
        async with team, asyncio.TaskGroup() as tasks:
            scene = Scene(team, receiver, seconds)
            await scene.begin(tasks)
            scene.waits.clear()
            await drill.harm(scene)
            await scene.all_working()
            outcome.longest_waits = {what: max(waits) for what, waits in scene.waits.items()}
            await asyncio.to_thread(_await_workers, team.cluster)
            outcome.faults += await scene.reckon()
            outcome.messages = len(scene.load.evidence.log)
            await _await_wakeups(team)
            await team.call("owner", "DELETE", "/receivers/chat", expect=(200, 204))


def _await_workers(cluster):
    """The servers would hide a worker that never came back, by running its jobs themselves."""
    deadline, first = time.monotonic() + PATIENCE, {}
    with Celery(broker=cluster.environment["REDIS_URL"], set_as_current=False) as app:
        while time.monotonic() < deadline:
            workers = {}
            with suppress(RedisError, OperationalError):  # a connection from before a restart
                workers = app.control.inspect(limit=2).stats() or {}
            taken = {name: sum(worker["total"].values()) for name, worker in workers.items()}
            if sum(taken[name] > first.setdefault(name, taken[name]) for name in taken) == 2:
                return
            time.sleep(0.2)
    raise Fault("the workers do not both take jobs again")


async def _await_wakeups(team):
    """Likewise the one-second poll would hide a server that no longer hears from the other."""
    deadline = time.monotonic() + PATIENCE
    for sending, waiting in [("server-1", "server-2"), ("server-2", "server-1")]:
        quick = 0
        while quick < 3:
            if time.monotonic() > deadline:
                raise Fault(f"{sending} no longer wakes the readers of {waiting}")
            mail = asyncio.create_task(team.get("lead", "/inbox", wait=30, via=waiting))
            await asyncio.sleep(0.1)
            goal = {"to": "lead", "kind": "instruction", "body": "Carry on."}
            verdict = await team.post("owner", "/messages", goal, via=sending)
            sent_at = time.monotonic()
            await mail
            quick = quick + 1 if time.monotonic() - sent_at < 0.3 else 0
            await team.post("lead", "/acks", {"seqs": [verdict["seq"]]})
