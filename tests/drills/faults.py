"""The drills. Each injects a fault into a scenario under load, and checks that it took effect."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

import psutil

from tests.drills.client import RECOVERY_SECONDS, DrillFailure, wait_until
from tests.drills.disk import full_disk
from tests.drills.scenario import ACTIVITIES


class Drill(NamedTuple):
    inject: Callable
    restarts: tuple[str, ...] = ()  # the parts that may die in it
    database: str = "postgres"
    bounds_latency: bool = False  # whether the operator must be kept waiting no longer than usual


async def kill_servers(scenario):
    """One and then the other, so that every socket loses its server."""
    for name in ["server-1", "server-2"]:
        await asyncio.to_thread(scenario.cluster.parts[name].kill)
        await scenario.wait_for_progress()
        await asyncio.to_thread(scenario.cluster.parts[name].wait_until_ready)
    await wait_until(lambda: scenario.team.retries["socket"], "a socket to break")


async def stop_servers(scenario):
    """A rolling restart, as in an upgrade."""
    for name in ["server-1", "server-2"]:
        async with _down(scenario, name, grace=30):
            await scenario.wait_for_progress()


async def kill_workers(scenario):
    """Both, while one is sending a notification. A server must send it again after the lease."""
    receiver = scenario.receiver
    interrupted = await _suspend_workers_mid_job(scenario)
    seen = len(receiver.received)

    def is_sent_again():
        return _titles(interrupted) <= set().union(*map(_titles, receiver.received[seen:]))

    async with _down(scenario, "worker-1"), _down(scenario, "worker-2"):
        receiver.free.set()
        await wait_until(is_sent_again, "a server to run the job that a worker died in")


async def _suspend_workers_mid_job(scenario):
    """Returns the request that a worker had sent the receiver, which holds back its response.

    A server runs a job that no worker claims in time, so the request's socket is traced to its
    process. The workers are suspended first, so that the job cannot end before they are killed.
    """
    receiver, deadline = scenario.receiver, time.monotonic() + RECOVERY_SECONDS
    workers = [psutil.Process(scenario.cluster.parts[name].pid) for name in _WORKERS]
    while time.monotonic() < deadline:
        receiver.free.clear()
        await wait_until(lambda: receiver.pending, "a job to reach the receiver")
        for worker in workers:
            worker.suspend()
        pending = receiver.pending.copy()
        for connection in (each for worker in workers for each in worker.net_connections("tcp4")):
            to_receiver = connection.raddr and connection.raddr.port == receiver.server_port
            if to_receiver and connection.laddr.port in pending:
                return pending[connection.laddr.port]
        for worker in workers:
            worker.resume()
        receiver.free.set()
        await wait_until(lambda: not receiver.pending, "the receiver to respond")
    raise DrillFailure("no worker took a job that sends to the receiver")


def _titles(request):
    """Of the notifications in a request: its own, or those that it lists."""
    listed = re.findall(r"^- (.+)", request["message"], re.MULTILINE)
    title = request["title"].partition("] ")[2]
    return set(listed) if re.fullmatch(r"\d+ notifications", title) else {title}


async def restart_redis(scenario):
    async with _down(scenario, "redis"):
        await _while_fault_lasts(scenario, ACTIVITIES)


async def restart_postgres(scenario):
    """A crash, then an orderly stop."""
    for grace in [0, 30]:
        async with _down(scenario, "postgres", grace):
            await _while_refused(scenario)
        await scenario.wait_for_progress()


async def fill_disk(scenario):
    async with full_disk(scenario.cluster):
        await _while_refused(scenario)


async def stall_watcher(scenario):
    """A page and an agent stop reading their sockets, and keep them open."""
    stalled = scenario.load.stalled
    stalled |= {"a page", "listener"}
    for _ in range(20):
        await scenario.load.send_batch("backlog", "single", "poller", 45)
        await scenario.load.send_batch("backlog", "single", "listener", 45)
    await _while_fault_lasts(scenario, ACTIVITIES - stalled)
    stalled.clear()


async def flood(scenario):
    """One agent sends as fast as it can, on eight connections, to the agent being corrected."""
    steered = asyncio.create_task(_while_fault_lasts(scenario, {"steering"}))

    async def pour(stream):
        while not steered.done():
            await scenario.load.send_batch(stream, "flooder", "poller", 250)

    await asyncio.gather(steered, *(pour(f"flood {number}") for number in range(8)))


@asynccontextmanager
async def _down(scenario, name, grace=0):
    part = scenario.cluster.parts[name]
    await asyncio.to_thread(part.stop, grace)
    try:
        yield
    finally:
        part.start()
    await asyncio.to_thread(part.wait_until_ready)


async def _while_fault_lasts(scenario, activities):
    end = time.monotonic() + scenario.seconds
    await scenario.wait_for_progress(activities)
    await asyncio.sleep(end - time.monotonic())


async def _while_refused(scenario):
    retries = scenario.team.retries
    before = retries["503"]
    await wait_until(lambda: retries["503"] > before + 1, "writes to be refused")
    await asyncio.sleep(scenario.seconds)


_SERVERS = ("server-1", "server-2")
_WORKERS = ("worker-1", "worker-2")
DRILLS = {
    "kill-server": Drill(kill_servers, _SERVERS),
    "stop-server": Drill(stop_servers, _SERVERS),
    "kill-worker": Drill(kill_workers, _WORKERS, bounds_latency=True),
    "restart-redis": Drill(restart_redis, ("redis",), bounds_latency=True),
    "restart-postgres": Drill(restart_postgres, ("postgres",)),
    "fill-disk-postgres": Drill(fill_disk, ("postgres",)),
    "fill-disk-sqlite": Drill(fill_disk, database="sqlite"),
    "stall-watcher": Drill(stall_watcher, bounds_latency=True),
    "flood": Drill(flood, bounds_latency=True),
}
