import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from channels_core.errors import Invalid
from channels_core.log.verification import verify_log
from channels_core.log.writer import Writer
from channels_core.models import LogRow
from tests.support.teams import LocalTeam


@pytest.fixture
def shop(transactional_db):
    return LocalTeam()


def together(shop, *changes, urgent=()):
    """Submit all before the first commit starts, and return each outcome."""

    async def submit():
        writer = Writer()
        futures = [writer.submit(shop.team.pk, c, urgent=c in urgent) for c in changes]
        outcomes = await asyncio.gather(*futures, return_exceptions=True)
        writer._thread.submit(lambda: connection.close()).result()
        return outcomes

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, submit()).result()


def note(log):
    return log.record("note", "owner").seq


def test_changes_that_arrive_together_share_one_commit(shop):
    assert len(set(together(shop, *[lambda log: log] * 20))) == 1


def test_an_urgent_change_passes_the_queue(shop):
    def from_a_human(log):
        return note(log)

    assert together(shop, note, note, from_a_human, urgent=[from_a_human]) == [3, 4, 2]


def test_a_change_that_crashes_is_undone_and_harms_no_other(shop):
    def crash(log):
        note(log)
        raise KeyError

    def reject(log):
        raise Invalid("no")

    first, crashed, rejected, last = together(shop, note, crash, reject, note)

    assert (first, type(crashed), type(rejected), last) == (2, KeyError, Invalid, 3)
    assert LogRow.objects.filter(team=shop.team, kind="note").count() == 2
    assert verify_log(shop.team).fault == ""
