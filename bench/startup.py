"""From starting the process to its first healthy answer, and its memory when idle."""

import asyncio
import statistics
import time

import psutil

from bench.harness import Row, new_server
from screening.classifier.encoder import ensure_encoder


def starts(server):
    """Seconds for the first start, which makes the tables, and the median of three later ones."""
    taken = []
    for _ in range(4):
        server.kill()
        start = time.perf_counter()
        server.start()
        taken.append(time.perf_counter() - start)
    return taken[0], statistics.median(taken[1:])


async def idle_megabytes(processes):
    await asyncio.sleep(8)
    return sum(psutil.Process(process.pid).memory_info().rss for process in processes) / 2**20


async def measure(database):
    ensure_encoder()
    with new_server(database, FIVEWIRE_SCREENING="on") as server:
        first, later = starts(server)
        yield Row("first start, with migrations", first, "s", at_most=2)
        yield Row("later starts, median", later, "s", at_most=2)
        server.new_team()
        yield Row("resident memory, idle", await idle_megabytes([server.process]), "MB", None, 150)
        screener = psutil.Process(server.process.pid).children()
        yield Row("the screening process, idle", await idle_megabytes(screener), "MB")
