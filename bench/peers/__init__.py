"""Fivewire beside MLflow and Phoenix, one after another, each on the same kind of database."""

import asyncio
import time
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from bench import messages, startup, watching
from bench.harness import Client, Row, new_server, percentile, rate, scratch_folder
from bench.peers.programs import MLflow, Phoenix, trace
from screening.classifier.encoder import ensure_encoder
from tests.support.services import run_postgres


class Figures(NamedTuple):
    first_start: float
    later_start: float
    memory: float
    visible: float
    singly: float
    batches: float

    def rows(self, name):
        yield Row(f"{name}: first start", self.first_start, "s")
        yield Row(f"{name}: later starts, median", self.later_start, "s")
        yield Row(f"{name}: memory when idle", self.memory, "MB")
        yield Row(f"{name}: send to visible, p50", self.visible, "ms")
        yield Row(f"{name}: stored, one per request", self.singly, "/s")
        yield Row(f"{name}: stored, 100 per request", self.batches, "/s")


def _client(peer):
    return Client(peer.port, **peer.headers, **{"Content-Type": "application/x-protobuf"})


async def _stored_a_second(peer, spans, requests, clients):
    bodies = [trace(spans)[1] for _ in range(requests)]
    goal, start = peer.stored() + spans * requests, time.perf_counter()

    async def post():
        async with _client(peer) as http:
            while bodies:
                status, answer = await http.exchange("POST", "/v1/traces", bodies.pop())
                assert status == 200, answer

    await asyncio.gather(*(post() for _ in range(clients)))
    async with asyncio.timeout(300):
        while peer.stored() < goal:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return spans * requests / (time.perf_counter() - start)


async def _times_to_visible(peer):
    """A peer pushes nothing, so its API is asked without a pause until it has the span."""
    taken = []
    async with _client(peer) as http, asyncio.timeout(300):
        for _ in range(100):
            trace_id, body = trace(1)
            start, answer, status = time.perf_counter(), b"", 0
            await http.exchange("POST", "/v1/traces", body)
            while status != 200 or trace_id.encode() not in answer:
                status, answer = await http.exchange("GET", peer.lookup(trace_id))
            taken.append(time.perf_counter() - start)
            await asyncio.sleep(0.02)
    return taken


async def _peer(kind, database):
    with ExitStack() as stack:
        url = stack.enter_context(run_postgres()).new_database() if database == "postgres" else None
        peer = kind(stack.enter_context(scratch_folder()), url)
        peer.install()
        stack.callback(peer.kill)
        starts = startup.starts(peer)
        memory = await startup.idle_megabytes(peer.processes())
        visible = percentile(await _times_to_visible(peer), 50)
        singly = [await _stored_a_second(peer, 1, 600, clients) for clients in (1, 16)]
        batches = [await _stored_a_second(peer, 100, 30, clients) for clients in (1, 4)]
        return Figures(*starts, memory, visible, max(singly), max(batches))


async def _fivewire(database):
    ensure_encoder()  # so that screening works through the run, and does not download
    with new_server(database, FIVEWIRE_SCREENING="on") as server:
        starts = startup.starts(server)
        team = server.new_team()
        memory = await startup.idle_megabytes([server.process])
        visible = percentile(await watching.idle_times(team), 50)
        singly = await rate([partial(messages.send_singly, team)] * 16)
        batches = await rate([partial(messages.send_batches, team)] * 4)
        return Figures(*starts, memory, visible, singly, batches)


async def measure(database):
    peers = []
    for kind in (MLflow, Phoenix):
        peers.append(await _peer(kind, database))
        for row in peers[-1].rows(kind.name):
            yield row
    ours = await _fivewire(database)
    for row in ours.rows("Fivewire"):
        yield row
    least, most = (Figures(*map(best, *peers)) for best in (min, max))
    for what, times, target in [
        ("one per request", ours.singly / most.singly, 10),
        ("100 per request", ours.batches / most.batches, 4),
        ("send to visible", least.visible / ours.visible, 2),
        ("first start", least.first_start / ours.first_start, 3),
        ("later starts", least.later_start / ours.later_start, 3),
        ("memory when idle", least.memory / ours.memory, 3),
    ]:
        yield Row(f"ahead of the better peer: {what}", times, "x", at_least=target)
