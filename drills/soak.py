"""`make soak`: many agents wait on their inboxes under light traffic, and nothing may grow."""

import argparse
import asyncio
import itertools
import math
import resource
import signal
import sys
import time
from contextlib import AsyncExitStack
from functools import partial

from deploy.local.cluster import Cluster
from deploy.local.parts import CannotStart
from drills import gauges
from drills.calling import Fault, Team, until
from drills.checker import faults_in
from drills.load import Load
from drills.running import SETTINGS
from drills.scene import Scene, new_spec, read_log
from tests.support.receiver import Service
from tests.support.services import scratch_folder

TEAM_SIZE = 250
MESSAGES_A_SECOND = 10  # to the waiting agents, in all
WARM_UP = 0.25  # of the whole
SAMPLES = 60


def waiting_team(number, size):
    agents = {f"agent{n}": {"type": "agent", "supervisor": "lead"} for n in range(size + 1)}
    heads = {name: new_spec()["members"][name] for name in ("owner", "lead")}
    return {"team": f"waiting-{number}", "members": heads | agents}


async def soak(cluster, agents, seconds):
    """Returns the samples taken after the warm-up, and the faults."""
    sizes = [min(TEAM_SIZE, agents - first) for first in range(0, agents, TEAM_SIZE)]
    loads = [Load(Team(cluster, waiting_team(*numbered))) for numbered in enumerate(sizes)]
    busy = Team(cluster, new_spec())
    async with AsyncExitStack() as stack:
        for team in [busy, *(load.team for load in loads)]:
            await stack.enter_async_context(team)
        scene = Scene(busy, stack.enter_context(Service()), seconds)
        tasks = await stack.enter_async_context(asyncio.TaskGroup())
        readers, senders = [], []
        for load, size in zip(loads, sizes, strict=True):
            names = [f"agent{n}" for n in range(1, size + 1)]
            for number, name in enumerate(names):
                read = load.read_by_socket if number % 2 else load.read_by_polling
                readers.append(tasks.create_task(read(name)))
                await asyncio.sleep(0.01)
            tell = partial(_tell_next, load, itertools.cycle(names))
            senders.append(tasks.create_task(load.every(len(loads) / MESSAGES_A_SECOND, tell)))
        await scene.begin(tasks)
        scene.load.pace = 0.2
        samples = await _watch(cluster, seconds)
        faults = await scene.reckon()
        for load, size, sender in zip(loads, sizes, senders, strict=True):
            load.sending = False
            await sender
            faults += await _reckon(load, size)
        for reader in readers:
            reader.cancel()
    setbacks = sum((load.team.setbacks for load in loads), busy.setbacks)
    faults += [f"{count} requests had to be repeated: {why}" for why, count in setbacks.items()]
    faults += [f"{name} died" for name, part in cluster.parts.items() if part.starts > 1]
    return samples, faults


async def _tell_next(load, names):
    await load.send("agent0", "agent0", next(names))


async def _watch(cluster, seconds):
    samples, start, count = [], time.monotonic(), min(SAMPLES, math.ceil(seconds))
    for number in range(1, count + 1):
        await asyncio.sleep(start + seconds * number / count - time.monotonic())
        if number > count * WARM_UP:
            samples.append(await asyncio.to_thread(gauges.sample, cluster))
    return samples


async def _reckon(load, size):
    told = load.evidence.accepted["agent0"]
    await until(lambda: all(m.seq in load.arrived for m in told), "the last messages")
    await read_log(load.team, load.evidence)
    members = (await load.team.get("owner", "/members"))["members"]
    present = sum(member["state"] in ("waiting", "working") for member in members)
    absent = [f"only {present} of {size} agents show as waiting"] if present < size else []
    return [*faults_in(load.evidence), *absent]


def main():
    parser = argparse.ArgumentParser("make soak")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--agents", type=int, default=1000)
    arguments = parser.parse_args()
    if arguments.minutes < 1 or arguments.agents < 1:
        parser.error("a soak needs at least one agent and one minute")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"{arguments.agents:,} agents will wait for {arguments.minutes:g} minutes.", flush=True)
    with scratch_folder() as folder, Cluster(folder, environment=SETTINGS) as cluster:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # for the clients alone
        samples, faults = asyncio.run(soak(cluster, arguments.agents, arguments.minutes * 60))
    print(f"{'':<34}{'early':>8}{'late':>8}")
    for part, gauge, early, late, flat in gauges.trends(samples):
        if early or late:
            print(f"{part:<12}{gauge:<22}{early:>8.0f}{late:>8.0f}{'' if flat else '  GREW'}")
        faults += [] if flat else [f"{part}: {gauge} grew from {early:.0f} to {late:.0f}"]
    sys.exit("\n".join(["Failed:", *faults]) if faults else print("Flat, and nothing was lost."))


if __name__ == "__main__":
    try:
        main()
    except* (CannotStart, Fault) as faults:
        sys.exit("\n".join(map(str, faults.exceptions)))
