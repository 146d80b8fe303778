"""A study at full size: whether it slows as it goes, and how long its report takes."""

import asyncio
import statistics
import time
from itertools import pairwise

from bench.harness import Row, client, new_server, text
from tests.support.models import StandIn, continues, says
from tests.trials.studies.societies import WITH_CONTROL, source

SPEECHES = 6
FILE = source(agents=6, speeches=SPEECHES, generations=50, repeats=3, conditions=WITH_CONTROL)
_SAMPLE = 30  # generations


async def measure(database):
    arrivals = []

    def script(asked):
        arrivals.append(time.perf_counter())
        return says(text()) + continues()

    with StandIn(script) as model, new_server(database, **model.environment) as server:
        async with client(server.start().new_team(), "owner") as owner:
            study = await owner.call("POST", "/studies", {"file": FILE}) | {"status": "running"}
            while study["status"] == "running":
                await asyncio.sleep(2)
                [study] = (await owner.call("GET", "/studies"))["studies"]
            assert (study["status"], study["done"]) == ("ended", 300), study
            starts = arrivals[::SPEECHES]
            took = [later - earlier for earlier, later in pairwise(starts)]
            early, late = map(statistics.median, (took[:_SAMPLE], took[-_SAMPLE:]))
            yield Row("a generation of 6 speeches, instant model, p50", early * 1000, "ms")
            yield Row("slower at the end of 300", (late / early - 1) * 100, "%", at_most=25)
            began = time.perf_counter()
            await owner.call("GET", f"/studies/{study['id']}/report")
            yield Row(
                "the report, with reading the log", time.perf_counter() - began, "s", at_most=10
            )
