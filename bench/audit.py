"""Pages, search, verify and export on a team with a long history.

BENCH_MESSAGES sets its size. The targets are for the default, a million, which needs 2 GB of disk.
"""

import json
import os
import random
import subprocess
import time

import httpx

from bench.harness import Row, new_server, percentile
from channels_core import clock
from channels_core.clock import DAY
from tests.support.large_team import DAYS, RARE_WORD, large_team_members

MESSAGES = int(os.environ.get("BENCH_MESSAGES", 1_000_000))

# Run in the server's environment. The team is made 30 days ago, so that times rise with seq.
_BUILD = """
import json, time, time_machine
from django.db import connection
from audit.projections import sync_cases, update_index
from channels_core.team_changes import apply_team
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse
from channels_core.database import migrate_if_needed
from tests.support.teams import team_data
from tests.support.large_team import DAYS, large_team_members, write_history
migrate_if_needed()
with time_machine.travel(time.time() - DAYS * 86400):
    team, _ = apply_team(parse(TeamSpec, team_data("crowd", members=large_team_members())))
write_history(team.pk, {messages})
times = [time.perf_counter()]
sync_cases(team.pk)
times.append(time.perf_counter())
while update_index(team.pk, 500):
    pass
times.append(time.perf_counter())
if connection.vendor == "postgresql":  # as autovacuum would have done over the month
    connection.cursor().execute("VACUUM ANALYZE")
print(json.dumps([later - earlier for earlier, later in zip(times, times[1:])]))
"""
_SEARCHES = {
    "a common word": {"q": "refund"},
    "a rare word": {"q": RARE_WORD},
    "Korean": {"q": "마이그레이션"},
    "filtered": {"q": "deploy", "agent": "worker3-3", "channel": "peer", "kind": "info"},
}


def build(server, messages=MESSAGES):
    """Make the team `crowd`. Returns the seconds that creating cases and indexing took."""
    built = server.manage("shell", "--no-imports", "-c", _BUILD.format(messages=messages))
    return json.loads(built.stdout)


def _median(request, times=15):
    """After one call that is not counted, which compiles the templates."""
    taken = []
    for _ in range(times + 1):
        start = time.perf_counter()
        request().raise_for_status()
        taken.append(time.perf_counter() - start)
    return percentile(taken[1:], 50)


def _command(server, *arguments):
    """Seconds and peak megabytes, start-up included."""
    start = time.perf_counter()
    command = server.command(*arguments)
    with subprocess.Popen(command, env=server.environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def served(server):
    token = server.manage("token", "crowd", "owner").stdout.strip()
    with httpx.Client(base_url=f"{server.url}/teams/crowd/", trust_env=False, timeout=60) as pages:
        link = server.manage("loginlink", "crowd", "owner").stdout.strip()
        pages.get(link, follow_redirects=True).raise_for_status()
        for agent in ("worker3-3", "lead3"):
            took = _median(lambda agent=agent: pages.get(f"agents/{agent}/"))
            yield Row(f"agent page, {agent}, p50", took, "ms", at_most=50)

        def dashboard(length, **narrowed):
            # A range of its own each time, so that nothing is remembered from the last.
            since = clock.now() - length - random.randrange(clock.MINUTE)
            return pages.get("violations/", params={"since": since, **narrowed})

        for name, length in (
            ("a day", DAY),
            ("15 days", 15 * DAY),
            ("all of it", DAYS * DAY),
        ):
            took = _median(lambda length=length: dashboard(length))
            yield Row(f"dashboard, {name}, p50", took, "ms", at_most=150)
        took = _median(lambda: dashboard(DAYS * DAY, sender="worker0-0"))
        yield Row("dashboard, one sender, p50", took, "ms", at_most=150)
        yield Row("review queue, p50", _median(lambda: pages.get("violations/review/")), "ms")
    for name, query in _SEARCHES.items():
        assert server.call(token, "GET", "/search", params=query).json()["messages"], name
        took = _median(lambda query=query: server.call(token, "GET", "/search", params=query))
        yield Row(f"search, {name}, p50", took, "ms", at_most=150)
    took = _median(lambda: server.call(token, "POST", "/replay", json={"mode": "observe"}), 2)
    yield Row("rule replay of the newest 100,000 entries", took, "ms")


async def measure(database):
    with new_server(database) as server:
        syncing, indexing = build(server)
        agents = sum(member["type"] == "agent" for member in large_team_members().values())
        yield Row(f"messages among {agents} agents, one in 20 a violation", MESSAGES, "")
        yield Row("filing cases catches up at", MESSAGES / syncing, "/s")
        yield Row("search indexing catches up at", MESSAGES / indexing, "/s")
        server.start()
        for row in served(server):
            yield row
        seconds, _ = _command(server, "verify", "crowd")
        yield Row("verify, start-up included", MESSAGES / seconds, "/s", at_least=50_000)
        seconds, memory = _command(server, "export", "crowd")
        yield Row("export", MESSAGES / seconds, "/s")
        yield Row("export, peak memory", memory, "MB", at_most=150)
