"""How fast screening catches up, and what it costs senders meanwhile."""

import asyncio
import subprocess
import time

from bench.harness import Row, client, new_server, percentile, text, timings
from screening.classifier.encoder import ensure_encoder

_WAIT = """
import time
from channels_core.teams.roster import find_team
from screening.selectors import backlog
team = find_team("bench").pk
for _ in open(0):
    while backlog(team).messages:
        time.sleep(0.05)
    print(flush=True)
"""


def message(size):
    return {"to": "frontend", "kind": "info", "body": text(size)}


async def measure(database):
    ensure_encoder()
    with new_server(database, FIVEWIRE_SCREENING="on") as server:
        team = server.start().new_team("bench")
        watcher = await asyncio.create_subprocess_exec(
            *server.command("shell", "--no-imports", "-c", _WAIT),
            env=server.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        async with client(team, "backend") as sender:

            async def send(count, size):
                batch = {"messages": [message(size) for _ in range(count)]}
                await sender.call("POST", "/messages/batch", batch)

            async def seconds_to_screen(count, size):
                await send(count, size)
                start = time.perf_counter()
                watcher.stdin.write(b"\n")
                assert await watcher.stdout.readline(), "the watching process ended"
                return time.perf_counter() - start

            await seconds_to_screen(1, 100)  # loads the model
            for count, size in ((600, 100), (300, 300), (30, 3000), (3, 30_000)):
                taken = await seconds_to_screen(count, size)
                yield Row(f"messages of {size:,} characters screened", count / taken, "/s")
            await send(1000, 3000)
            taken = await timings(lambda: sender.call("POST", "/messages", message(300)))
            yield Row("a send while screening is behind, p99", percentile(taken, 99), "ms")
        watcher.stdin.close()
        await watcher.wait()
