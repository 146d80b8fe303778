"""The short form of each drill. How long the operator waits is for `make drills` to judge."""

import asyncio

import psycopg
import pytest

from drills import gauges
from drills.faults import DRILLS, Drill
from drills.running import drill_cluster, run_drill
from drills.soak import soak

pytestmark = pytest.mark.timeout(600)
ON_POSTGRES = [name for name, drill in DRILLS.items() if drill.database == "postgres"]


def test_a_short_soak_loses_nothing_and_reads_every_gauge(cluster):
    samples, faults = asyncio.run(soak(cluster, agents=4, seconds=1))

    assert faults == []
    assert all(samples[-1]["server-1", gauge] > 0 for gauge in gauges.SLACK)


@pytest.mark.parametrize("name", ON_POSTGRES)
def test_the_cluster_comes_through(cluster, name):
    outcome = run_drill(cluster, DRILLS[name], seconds=1)

    assert outcome.faults == []
    assert outcome.messages > 0


def test_sqlite_comes_through_a_full_disk():
    with drill_cluster("sqlite") as cluster:
        outcome = run_drill(cluster, DRILLS["fill-disk-sqlite"], seconds=1)

    assert outcome.faults == []
    assert outcome.setbacks["503"] > 0


def test_a_drill_fails_when_the_database_is_made_to_change_a_message(cluster):
    async def tamper(scene):
        first = scene.load.evidence.accepted["single"][0]
        with psycopg.connect(cluster.environment["DATABASE_URL"]) as database:
            database.execute("UPDATE log SET body = 'forged' WHERE body = %s", [first.body])

    faults = "\n".join(run_drill(cluster, Drill(tamper), seconds=1).faults)

    assert "the log: 1 lost" in faults
    assert "the chain does not verify" in faults
