"""The drills. Each harms a scene that is under load, and checks that the harm was felt."""

import asyncio
import time
from collections.abc import Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from drills.calling import until
from drills.disk import full_disk
from drills.scene import EVERYTHING


class Drill(NamedTuple):
    harm: Callable
    restarts: tuple[str, ...] = ()  # the parts that may die in it
    database: str = "postgres"
    prompt: bool = False  # whether the operator must be kept waiting no longer than usual


async def kill_servers(scene):
    """One and then the other, so that every socket loses its server."""
    for name in ["server-1", "server-2"]:
        await asyncio.to_thread(scene.cluster.parts[name].kill)
        await scene.all_working()
        await asyncio.to_thread(scene.cluster.parts[name].wait_until_ready)
    await until(lambda: scene.team.setbacks["socket"], "a socket to break")


async def stop_servers(scene):
    """A rolling restart, as in an upgrade."""
    for name in ["server-1", "server-2"]:
        async with _down(scene, name, grace=30):
            await scene.all_working()


async def kill_workers(scene):
    """Both, while one is in the middle of a job: the receiver holds back its answer."""
    receiver = scene.receiver
    if scene.seconds > 1:  # the short form does not wait out the job's lease
        receiver.free.clear()
        heard = len(receiver.received)
        await until(lambda: len(receiver.received) > heard, "a job to reach the receiver")
    async with _down(scene, "worker-1"), _down(scene, "worker-2"):
        receiver.free.set()
        heard = len(receiver.received)
        await until(lambda: len(receiver.received) > heard, "a server to take over the jobs")


async def restart_redis(scene):
    async with _down(scene, "redis"):
        await _for_a_while(scene, EVERYTHING)


async def restart_postgres(scene):
    """A crash, then an orderly stop."""
    for grace in [0, 30]:
        async with _down(scene, "postgres", grace):
            await _while_refused(scene)
        await scene.all_working()


async def fill_disk(scene):
    async with full_disk(scene.cluster):
        await _while_refused(scene)


async def stall_watcher(scene):
    """A page and an agent stop reading their sockets, and keep them open."""
    stalled = scene.load.stalled
    stalled |= {"a page", "listener"}
    for _ in range(20):
        await scene.load.send_batch("backlog", "single", "poller", 45)
        await scene.load.send_batch("backlog", "single", "listener", 45)
    await _for_a_while(scene, EVERYTHING - stalled)
    stalled.clear()


async def flood(scene):
    """One agent sends as fast as it can, on eight connections, to the agent being corrected."""
    steered = asyncio.create_task(_for_a_while(scene, {"steering"}))

    async def pour(stream):
        while not steered.done():
            await scene.load.send_batch(stream, "flooder", "poller", 250)

    await asyncio.gather(steered, *(pour(f"flood {number}") for number in range(8)))


@asynccontextmanager
async def _down(scene, name, grace=0):
    part = scene.cluster.parts[name]
    await asyncio.to_thread(part.stop, grace)
    try:
        yield
    finally:
        part.start()
    await asyncio.to_thread(part.wait_until_ready)


async def _for_a_while(scene, activities):
    end = time.monotonic() + scene.seconds
    await scene.all_working(activities)
    await asyncio.sleep(end - time.monotonic())


async def _while_refused(scene):
    setbacks = scene.team.setbacks
    before = setbacks["503"]
    await until(lambda: setbacks["503"] > before + 1, "writes to be refused")
    await asyncio.sleep(scene.seconds)


_SERVERS = ("server-1", "server-2")
DRILLS = {
    "kill-server": Drill(kill_servers, _SERVERS),
    "stop-server": Drill(stop_servers, _SERVERS),
    "kill-worker": Drill(kill_workers, ("worker-1", "worker-2"), prompt=True),
    "restart-redis": Drill(restart_redis, ("redis",), prompt=True),
    "restart-postgres": Drill(restart_postgres, ("postgres",)),
    "fill-disk-postgres": Drill(fill_disk, ("postgres",)),
    "fill-disk-sqlite": Drill(fill_disk, database="sqlite"),
    "stall-watcher": Drill(stall_watcher, prompt=True),
    "flood": Drill(flood, prompt=True),
}
