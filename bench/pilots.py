"""A pilot that spans a long history. BENCH_MESSAGES sets its size, as for the audit part."""

import time

import httpx

from bench.audit import MESSAGES
from bench.harness import Row, new_server, percentile

# Run in the server's environment. The pilot has a day to go.
_BUILD = """
import time, time_machine
from django.db import connection
from channels_core.validation import parse
from channels_core.database import migrate_if_needed
from tests.support.teams import LocalTeam
from tests.support.large_team import DAYS, large_team_members, write_history
from trials.services.pilots import start_pilot
from trials.schemas.pilots import NewPilot
migrate_if_needed()
with time_machine.travel(time.time() - DAYS * 86400 - 60):
    crowd = LocalTeam("crowd", members=large_team_members())
    new = parse(NewPilot, dict(period=str(DAYS + 1) + "d", mode="observe"))
    print(crowd.do("owner", start_pilot, new).id)
write_history(crowd.team.pk, {messages})
if connection.vendor == "postgresql":
    connection.cursor().execute("VACUUM ANALYZE")
"""


def _timed(pages, path):
    start = time.perf_counter()
    text = pages.get(path).raise_for_status().text
    return time.perf_counter() - start, text


def served(server, pilot):
    url = f"{server.url}/teams/crowd/pilots/{pilot}/"
    with httpx.Client(base_url=url, trust_env=False, timeout=600) as pages:
        link = server.manage("loginlink", "crowd", "owner").stdout.strip()
        pages.get(link, follow_redirects=True).raise_for_status()
        steps, text = [], ""
        while 'id="figures"' not in text or len(steps) < 2:
            took, text = _timed(pages, "")
            steps.append(took)
        yield Row("progress while it counts after a start, p50", percentile(steps, 50), "ms")
        yield Row("steps until it has counted", len(steps), "")
        counted = percentile([_timed(pages, "")[0] for _ in range(15)], 50)
        yield Row("progress, p50", counted, "ms", at_most=150)
        start = time.perf_counter()
        while 'id="checked"' not in _timed(pages, "retrospective/")[1]:
            time.sleep(0.2)
        yield Row("first check, with replays", time.perf_counter() - start, "s")
        checked = percentile([_timed(pages, "retrospective/")[0] for _ in range(15)], 50)
        yield Row("retrospective, p50", checked, "ms", at_most=150)
    start = time.perf_counter()
    judged = server.manage("pilot", "verdict", "crowd", "--partial", check=False)
    assert "not met" in judged.stdout, judged.stdout + judged.stderr
    yield Row("verdict, start-up included", time.perf_counter() - start, "s")


async def measure(database):
    with new_server(database) as server:
        built = server.manage("shell", "--no-imports", "-c", _BUILD.format(messages=MESSAGES))
        yield Row("messages in the pilot", MESSAGES, "")
        for row in served(server.start(), int(built.stdout)):
            yield row
