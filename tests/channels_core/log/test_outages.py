"""What the drills found, each pinned without a cluster."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import Error, OperationalError, connection

from channels_core import clock, long_poll, sql
from channels_core.errors import Unavailable
from channels_core.jobs import queue
from channels_core.log import transaction
from channels_core.log.writer import MAX_WEIGHT, Writer
from channels_core.messages import async_api
from channels_core.models import Job
from channels_core.registry import registry
from channels_core.schemas import Read, Send
from tests.support import jobs
from tests.support.teams import LocalTeam


@pytest.fixture
def shop(transactional_db):
    return LocalTeam()


@pytest.fixture
def on_the_loop(monkeypatch):
    monkeypatch.setattr(async_api, "writer", writer := Writer())
    with ThreadPoolExecutor(1) as thread:
        yield lambda coroutine: thread.submit(asyncio.run, coroutine).result()
    writer._thread.submit(lambda: connection.close()).result()


def info(body):
    return Send(to="backend", kind="info", body=body)


def break_down(*anything):
    raise OperationalError("the database went away")


def test_no_send_overtakes_one_that_the_database_failed(shop, on_the_loop):
    async def send_three():
        pipeline = async_api.SendPipeline(shop.actor("frontend"))
        first = pipeline.send([info("one")])
        spoiler = async_api.writer.submit(shop.team.pk, break_down, weight=MAX_WEIGHT)
        later = [pipeline.send([info(body)]) for body in ("two", "three")]
        return await asyncio.gather(spoiler, first, *later, return_exceptions=True)

    assert {type(outcome) for outcome in on_the_loop(send_three())} == {Unavailable}
    assert shop.inbox("backend") == []


def test_an_acknowledgement_passes_a_flood(shop, on_the_loop):
    seq = shop.send("frontend", "backend", "info")["seq"]

    async def acknowledge_behind_a_flood():
        flood = [async_api.send(shop.actor("frontend"), [info("x")] * MAX_WEIGHT) for _ in range(3)]
        await async_api.acknowledge(shop.actor("backend"), [seq])
        passed = not flood[-1].done()
        await asyncio.gather(*flood)
        return passed

    assert on_the_loop(acknowledge_behind_a_flood())


def test_a_waiting_agent_sends_a_heartbeat_before_it_counts_as_lost(shop, on_the_loop, monkeypatch):
    shop.apply(limits={"lost_after": "9s"})
    rests = []

    async def rest(news, seconds):
        rests.append(seconds)
        await async_api.send(shop.actor("frontend"), [info("at last")])

    monkeypatch.setattr(long_poll, "wait_for_wakeup", rest)
    on_the_loop(async_api.read_inbox(shop.actor("backend"), Read(wait=600)))

    assert rests == [3]


def test_a_process_that_freezes_under_a_teams_lock_loses_it(shop, on_postgres, monkeypatch):
    if not on_postgres:
        pytest.skip("SQLite is for one machine, which frees a dead process's locks")
    locked, thawed = threading.Event(), threading.Event()

    def freeze():
        with closing(connection), transaction.open_log(shop.team.pk) as log:
            log.record("note", "owner")
            locked.set()
            thawed.wait(30)

    with ThreadPoolExecutor(1) as thread:
        with monkeypatch.context() as patch:
            patch.setattr(sql, "_IDLE_TIMEOUT", "2s")
            frozen = thread.submit(freeze)
            locked.wait(30)
        result = shop.send("operator", "backend", "correction")
        thawed.set()

    assert result["status"] == "accepted"
    assert isinstance(frozen.exception(), Error)


def test_a_job_that_ends_in_an_outage_is_removed_once_the_database_is_back(shop, monkeypatch):
    failures = []

    def fail_once(execute, *query):
        return failures.pop()() if failures else execute(*query)

    monkeypatch.setattr(registry(), "jobs", {})
    registry().jobs["probe"] = queue.JobHandler(lambda: failures.append(break_down))
    queue.schedule("probe", "key", clock.now())

    with connection.execute_wrapper(fail_once):
        assert jobs.run_due() == 1

    assert not Job.objects.filter(name="probe").exists()
