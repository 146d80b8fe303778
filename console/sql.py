"""Raw SQL. The overview runs it for each working agent; the ORM costs 18 times as much."""

from typing import NamedTuple

from channels_core import sql


class RecentCall(NamedTuple):
    tool: str
    input: str
    paths: str
    cause: str


def last_calls(team_id: int, agent: str, limit: int) -> list[RecentCall]:
    """Newest first."""
    query = (
        f"SELECT {', '.join(RecentCall._fields)} FROM activity WHERE team_id = %s AND agent = %s "
        "ORDER BY number DESC LIMIT %s"
    )
    return list(map(RecentCall._make, sql.run(query, team_id, agent, limit)))
