"""Backing up and restoring a long history. BENCH_MESSAGES sets its size, as for `audit`."""

import asyncio
from functools import partial

from bench.audit import MESSAGES, _command
from bench.harness import Row, client, new_server, percentile, text, timings

# Run in the server's environment.
_BUILD = """
from channels_core.team_changes import apply_team
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse
from channels_core.database import migrate_if_needed
from tests.support.teams import team_data
from tests.support.large_team import large_team_members, write_history
migrate_if_needed()
team, _ = apply_team(parse(TeamSpec, team_data("crowd", members=large_team_members())))
write_history(team.pk, {messages})
"""


async def measure(database):
    with new_server(database) as server, new_server(database) as target:
        server.manage("shell", "--no-imports", "-c", _BUILD.format(messages=MESSAGES))
        team, path = server.start().new_team(), server.home / "backup.zip"
        note, sends = {"to": "backend", "kind": "info", "body": text()}, []
        async with client(team, "lead") as agent:
            backup = asyncio.create_task(asyncio.to_thread(_command, server, "backup", path))
            while not backup.done():
                sends += await timings(partial(agent.call, "POST", "/messages", note), 1)
        server.kill()
        seconds, memory = backup.result()
        yield Row(f"backup of {MESSAGES:,} messages, beside the server", seconds, "s")
        yield Row("  its peak memory", memory, "MB", at_most=150)
        yield Row("  its file", path.stat().st_size / 1e6, "MB")
        yield Row("  a message meanwhile, p99", percentile(sends, 99), "ms", at_most=100)
        seconds, memory = _command(target, "restore", path)
        yield Row("restore, with every log verified", seconds, "s")
        yield Row("  its peak memory", memory, "MB", at_most=150)
