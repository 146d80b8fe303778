"""Alerts from the request to the operator, with Alertmanager beside them if it is installed."""

import asyncio
import itertools
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import orjson

from bench.harness import Client, Row, client, new_server, percentile, rate, text, timings
from bench.watching import page
from tests.support.services import eventually, free_port, listening

_numbers = itertools.count()
_BODY = text(100)


def lint():
    number = next(_numbers)
    labels = {"file": f"src/module_{number % 500}.py", "rule": f"E{number % 40}"}
    return {"type": "lint.warning", "title": f"Finding {number}", "body": _BODY, "labels": labels}


def ruff_report(size):
    def finding(number):
        place = {"row": number % 900 + 1, "column": 5}
        return {
            "code": f"E{number % 40}",
            "filename": f"/repo/src/package_{number % 20}/module_{number % 500}.py",
            "location": place,
            "end_location": place,
            "fix": None,
            "message": f"`name_{number}` is assigned to but never used",
            "url": "https://docs.astral.sh/ruff/rules/unused-variable",
        }

    count = size // len(orjson.dumps(finding(50_000)))
    return count, orjson.dumps(list(map(finding, range(count))))


async def flood(connect, path, make, size, until):
    count = 0
    async with connect() as http:
        while time.perf_counter() < until:
            await http.call("POST", path, [make() for _ in range(size)])
            count += size
    return count


async def failure_times(team, times):
    """From sending a failure until a waiting operator has its notification."""
    taken = []
    async with client(team, "ci") as ci, client(team, "owner") as operator:
        newest = (await operator.call("GET", "/notifications?limit=1"))["notifications"]
        after = newest[0]["id"] if newest else 0

        async def wait_for(title):
            nonlocal after
            while True:
                response = await operator.call("GET", f"/notifications?after={after}&wait=30")
                after = response["notifications"][-1]["id"]
                if any(found["title"] == title for found in response["notifications"]):
                    return time.perf_counter()

        for number in itertools.islice(_numbers, times):
            notified = asyncio.create_task(wait_for(f"Build {number} failed"))
            await asyncio.sleep(0.02)
            start = time.perf_counter()
            failure = {"type": "build.failed", "title": f"Build {number} failed"}
            await ci.call("POST", f"/alerts?branch=b{number}", failure)
            taken.append(await notified - start)
    return taken


async def banner_times(team, times):
    """From sending a failure until its banner is on the socket of an open Alerts page."""
    taken = []
    regions = ["sidebar", "banners", "alert-banner", "incidents", "also-firing", "digests"]
    async with client(team, "ci") as ci, page(team, [[name, ""] for name in regions]) as watcher:
        for number in itertools.islice(_numbers, times):
            await asyncio.sleep(0.1)
            failure = {"type": "build.failed", "title": f"Build {number} failed"}
            shown = watcher.sees(f'data-title-alert=\\"{failure["title"]}')
            start = time.perf_counter()
            await ci.call("POST", f"/alerts?branch=b{number}", failure)
            taken.append(await shown - start)
    return taken


async def large_report(team):
    count, report = ruff_report(20_000_000)
    async with client(team, "ci") as ci, client(team, "lead") as agent:
        note = {"to": "backend", "kind": "info", "body": _BODY}
        start, sends = time.perf_counter(), []
        upload = asyncio.create_task(ci.call("POST", "/alerts?source=large", report))
        while not upload.done():
            sends += await timings(partial(agent.call, "POST", "/messages", note), 1)
        taken = time.perf_counter() - start
        assert upload.result()["new"] == count
    yield Row(f"a 20 MB report of {count:,} findings", taken, "s", None, 5)
    yield Row("  a message meanwhile, p99", percentile(sends, 99), "ms", None, 100)


async def alertmanager():
    program = shutil.which("prometheus-alertmanager")
    if not program:
        print("  (prometheus-alertmanager is not installed, so it is left out)")
        return
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        configuration = Path(folder, "configuration.yml")
        routes = "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n"
        await asyncio.to_thread(configuration.write_text, routes)
        command = [
            *(program, f"--config.file={configuration}", f"--storage.path={folder}"),
            *(f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="),
        ]
        process = await asyncio.to_thread(subprocess.Popen, command, stderr=subprocess.DEVNULL)
        try:
            eventually(lambda: listening(port))

            def make():
                alert = lint()
                labels = alert["labels"] | {"alertname": alert["title"]}
                return {"labels": labels, "annotations": {"description": alert["body"]}}

            send = partial(flood, partial(Client, port), "/api/v2/alerts", make)
            name = "Alertmanager, which stores nothing"
            yield Row(f"{name}: singly", await rate([partial(send, 1)] * 16), "/s")
            yield Row(f"{name}: batches of 100", await rate([partial(send, 100)] * 4), "/s")
        finally:
            process.kill()
            process.wait()


async def measure(database):
    with new_server(database) as server:
        # Hundreds of failures a minute would otherwise be a storm, and share one notification.
        team = server.start().new_team(alerts={"storm_after": 1000})
        send = partial(flood, partial(client, team, "ci"), "/alerts", lint)
        idle = await failure_times(team, 100)
        yield Row("build failure to a waiting operator, p50", percentile(idle, 50), "ms", None, 20)
        idle = await banner_times(team, 100)
        yield Row("  its banner on the console's socket, p50", percentile(idle, 50), "ms", None, 20)
        for size, clients in ((1, 16), (100, 4)):
            until = float("inf")
            load = [asyncio.create_task(send(size, until)) for _ in range(clients)]
            busy = await failure_times(team, 100)
            banners = await banner_times(team, 100)
            for task in load:
                task.cancel()
            what = f"the same in a flood of lint, {size} a request, {clients} clients, p99"
            yield Row(what, percentile(busy, 99), "ms", None, 100)
            yield Row("  on the console's socket, p99", percentile(banners, 99), "ms", None, 100)
        yield Row("stored singly, 16 clients", await rate([partial(send, 1)] * 16), "/s")
        batches = await rate([partial(send, 100)] * 4)
        yield Row("stored in batches of 100, 4 clients", batches, "/s", 5000)
        async for row in large_report(team):
            yield row
    async for row in alertmanager():
        yield row
