"""The short form of each drill. How long the operator waits is for `make drills` to judge."""

import asyncio

import psycopg
import pytest

from tests.drills import resources
from tests.drills.faults import DRILLS, Drill
from tests.drills.runner import drill_cluster, run_drill
from tests.drills.soak import soak
from tests.support.services import require_cluster

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
ON_POSTGRES = [name for name, drill in DRILLS.items() if drill.database == "postgres"]


def test_a_short_soak_loses_nothing_and_reads_every_gauge(cluster):
    samples, failures = asyncio.run(soak(cluster, agents=4, seconds=1))

    assert failures == []
    assert all(samples[-1]["server-1", gauge] > 0 for gauge in resources.TOLERANCE)


@pytest.mark.parametrize("name", ON_POSTGRES)
def test_the_cluster_comes_through(cluster, name):
    result = run_drill(cluster, DRILLS[name], seconds=1)

    assert result.failures == []
    assert result.messages > 0


def test_sqlite_comes_through_a_full_disk():
    require_cluster()
    with drill_cluster("sqlite") as cluster:
        result = run_drill(cluster, DRILLS["fill-disk-sqlite"], seconds=1)

    assert result.failures == []
    assert result.retries["503"] > 0


def test_a_drill_fails_when_the_database_is_made_to_change_a_message(cluster):
    async def tamper(scenario):
        first = scenario.load.history.accepted["single"][0]
        with psycopg.connect(cluster.environment["DATABASE_URL"]) as database:
            database.execute("UPDATE log SET body = 'forged' WHERE body = %s", [first.body])

    failures = "\n".join(run_drill(cluster, Drill(tamper), seconds=1).failures)

    assert "the log: 1 lost" in failures
    assert "the chain does not verify" in failures
