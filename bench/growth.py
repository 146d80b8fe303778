"""What a waiting agent and a delivered message cost, from which a deployment can be sized."""

import asyncio
import itertools
from contextlib import suppress

import psutil

from bench.harness import Row, client, new_server, text

TEAMS, EACH = 4, 250
SECONDS = 30  # two heartbeats of each waiting agent
A_SECOND = 100


def _seconds_used(server):
    """By the server, and by the programs that this process started for it, such as PostgreSQL."""
    used = dict.fromkeys(("server", "stores"), 0)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            used["server" if process.pid == server.process.pid else "stores"] += sum(
                process.cpu_times()[:2]
            )
    return used


async def _cores(server):
    before = _seconds_used(server)
    await asyncio.sleep(SECONDS)
    return {part: (used - before[part]) / SECONDS for part, used in _seconds_used(server).items()}


async def _wait(team, name):
    async with client(team, name) as http:
        while True:
            if mail := (await http.call("GET", "/inbox?wait=60"))["messages"]:
                await http.call("POST", "/acks", {"seqs": [message["seq"] for message in mail]})


async def _tell(team, names):
    async with client(team, "lead") as http:
        for name in itertools.cycle(names):
            sending = http.call("POST", "/messages", {"to": name, "kind": "info", "body": text()})
            await asyncio.gather(sending, asyncio.sleep(TEAMS / A_SECOND))


async def measure(database):
    names = [f"agent{number}" for number in range(EACH)]
    members = {"owner": {"type": "human", "role": "admin"}, "lead": {"type": "agent"}}
    members |= {name: {"type": "agent", "supervisor": "lead"} for name in names}
    with new_server(database) as server:
        teams = [server.start().new_team(members=members)]
        teams += [server.new_team(members=members) for _ in range(TEAMS - 1)]
        process = psutil.Process(server.process.pid)
        await asyncio.sleep(3)
        empty = process.memory_info().rss
        async with asyncio.TaskGroup() as group:
            tasks = []
            for name, team in itertools.product(names, teams):
                tasks.append(group.create_task(_wait(team, name)))
                await asyncio.sleep(0.015)  # so that their heartbeats are spread, as in life
            waiting = await _cores(server)
            grown = (process.memory_info().rss - empty) / 2**20
            tasks += [group.create_task(_tell(team, names)) for team in teams]
            busy = await _cores(server)
            for task in tasks:
                task.cancel()
        yield Row("1,000 waiting agents: memory", grown, "MB")
        for part in ("server", "stores")[: 1 + (database == "postgres")]:
            yield Row(f"1,000 waiting agents: share of a core, {part}", waiting[part] * 100, "%")
            each = (busy[part] - waiting[part]) / A_SECOND * 1000
            yield Row(f"a message sent, read and acknowledged: processor, {part}", each, "ms")
