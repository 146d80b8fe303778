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
from tests.drills import resources
from tests.drills.checker import find_anomalies
from tests.drills.client import DrillFailure, TeamClient, wait_until
from tests.drills.load import Load
from tests.drills.runner import SETTINGS
from tests.drills.scenario import Scenario, new_spec, read_log
from tests.support.receiver import StubReceiver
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
    """Returns the samples taken after the warm-up, and the failures."""
    sizes = [min(TEAM_SIZE, agents - first) for first in range(0, agents, TEAM_SIZE)]
    loads = [Load(TeamClient(cluster, waiting_team(*numbered))) for numbered in enumerate(sizes)]
    busy = TeamClient(cluster, new_spec())
    async with AsyncExitStack() as stack:
        for team in [busy, *(load.team for load in loads)]:
            await stack.enter_async_context(team)
        scenario = Scenario(busy, stack.enter_context(StubReceiver()), seconds)
        tasks = await stack.enter_async_context(asyncio.TaskGroup())
        readers, senders = [], []
        for load, size in zip(loads, sizes, strict=True):
            names = [f"agent{n}" for n in range(1, size + 1)]
            for number, name in enumerate(names):
                read = load.read_by_socket if number % 2 else load.read_by_polling
                readers.append(tasks.create_task(read(name)))
                await asyncio.sleep(0.01)
            send = partial(_send_to_next, load, itertools.cycle(names))
            senders.append(tasks.create_task(load.every(len(loads) / MESSAGES_A_SECOND, send)))
        await scenario.start(tasks)
        scenario.load.pace = 0.2
        samples = await _watch(cluster, seconds)
        failures = await scenario.verify()
        for load, size, sender in zip(loads, sizes, senders, strict=True):
            load.sending = False
            await sender
            failures += await _verify(load, size)
        for reader in readers:
            reader.cancel()
    retries = sum((load.team.retries for load in loads), busy.retries)
    failures += [f"{count} requests had to be repeated: {why}" for why, count in retries.items()]
    failures += [f"{name} died" for name, part in cluster.parts.items() if part.starts > 1]
    return samples, failures


async def _send_to_next(load, names):
    await load.send("agent0", "agent0", next(names))


async def _watch(cluster, seconds):
    samples, start, count = [], time.monotonic(), min(SAMPLES, math.ceil(seconds))
    for number in range(1, count + 1):
        await asyncio.sleep(start + seconds * number / count - time.monotonic())
        if number > count * WARM_UP:
            samples.append(await asyncio.to_thread(resources.sample, cluster))
    return samples


async def _verify(load, size):
    accepted = load.history.accepted["agent0"]
    await wait_until(lambda: all(m.seq in load.arrived for m in accepted), "the last messages")
    await read_log(load.team, load.history)
    members = (await load.team.get("owner", "/members"))["members"]
    present = sum(member["state"] in ("waiting", "working") for member in members)
    absent = [f"only {present} of {size} agents show as waiting"] if present < size else []
    return [*find_anomalies(load.history), *absent]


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
        samples, failures = asyncio.run(soak(cluster, arguments.agents, arguments.minutes * 60))
    print(f"{'':<34}{'early':>8}{'late':>8}")
    for part, gauge, early, late, flat in resources.trends(samples):
        if early or late:
            print(f"{part:<12}{gauge:<22}{early:>8.0f}{late:>8.0f}{'' if flat else '  GREW'}")
        failures += [] if flat else [f"{part}: {gauge} grew from {early:.0f} to {late:.0f}"]
    sys.exit(
        "\n".join(["Failed:", *failures]) if failures else print("Flat, and nothing was lost.")
    )


if __name__ == "__main__":
    try:
        main()
    except* (CannotStart, DrillFailure) as failures:
        sys.exit("\n".join(map(str, failures.exceptions)))
