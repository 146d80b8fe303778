"""Raw SQL for what runs inside the writer at each send, inbox read, gate call or usage report.

Through the ORM, each of these costs ten to thirty times as much (100 to 300 µs).
"""

from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

from channels_core import sql
from channels_core.teams.safeguards import format_decimal
from control.lease_index import LeaseRow
from control.spend import Used

_MARKS = ("seq", "chain_from", "repeats_from")
# No mark moves back, so a message that is handed out again changes nothing.
_ADVANCE_CUE = (
    f"INSERT INTO cue (team_id, agent, {', '.join(_MARKS)}) VALUES (%s, %s, %s, %s, %s) "
    "ON CONFLICT (team_id, agent) DO UPDATE SET "
    + ", ".join(
        f"{mark} = CASE WHEN excluded.{mark} > cue.{mark} THEN excluded.{mark} ELSE cue.{mark} END"
        for mark in _MARKS
    )
    + " WHERE "
    + " OR ".join(f"excluded.{mark} > cue.{mark}" for mark in _MARKS)
)


class RecentCall(NamedTuple):
    tool: str
    input: str
    paths: str
    cause: str


def update_presence(team_id: int, agent: str, state: str, now: int, acted_at: int | None) -> None:
    sql.run(
        "UPDATE channels_core_member SET activity = %s, seen_at = %s, "
        "acted_at = COALESCE(%s, acted_at) WHERE team_id = %s AND name = %s",
        *(state, now, acted_at, team_id, agent),
    )


def active_leases(team_id: int, now: int) -> list[LeaseRow]:
    columns = ", ".join(LeaseRow._fields)
    query = f"SELECT {columns} FROM lease WHERE team_id = %s AND expires_at > %s"
    return sorted(map(LeaseRow._make, sql.run(query, team_id, now)))


def extend_leases(team_id: int, holder: str, now: int) -> None:
    """It revives none that has ended."""
    sql.run(
        "UPDATE lease SET expires_at = %s + ttl "
        "WHERE team_id = %s AND holder = %s AND expires_at > %s",
        *(now, team_id, holder, now),
    )


def insert_activity(
    team_id: int, agent: str, at: int, tool: str, input: str, paths: str, cause: str, reason: str
) -> int:
    """Returns the call's number."""
    [(number,)] = sql.run(
        "INSERT INTO activity (team_id, agent, number, at, tool, input, paths, cause, reason) "
        "VALUES (%s, %s, (SELECT COALESCE(MAX(number), 0) + 1 FROM activity "
        "WHERE team_id = %s AND agent = %s), %s, %s, %s, %s, %s, %s) RETURNING number",
        *(team_id, agent, team_id, agent, at, tool, input, paths, cause, reason),
    )
    return int(number)


def fetch_spend(
    team_id: int, periods: Collection[str], subjects: Collection[str]
) -> list[tuple[str, str, Used]]:
    """Each subject, period and amount. With no subjects given, those of all."""
    query = "SELECT subject, period, tokens, money FROM spend "
    query += f"WHERE team_id = %s AND period IN ({sql.placeholders(periods)})"
    if subjects:
        query += f" AND subject IN ({sql.placeholders(subjects)})"
    return [
        (subject, period, Used(tokens, Decimal(money) if money else None))
        for subject, period, tokens, money in sql.run(query, team_id, *periods, *subjects)
    ]


def store_spend(team_id: int, period: str, subject: str, used: Used) -> None:
    money = "" if used.money is None else format_decimal(used.money)
    sql.run(
        "INSERT INTO spend (team_id, period, subject, tokens, money) "
        "VALUES (%s, %s, %s, %s, %s) ON CONFLICT (team_id, period, subject) "
        "DO UPDATE SET tokens = excluded.tokens, money = excluded.money",
        *(team_id, period, subject, used.tokens, money),
    )


def fetch_budget_levels(team_id: int) -> dict[str, str]:
    return dict(sql.run("SELECT subject, level FROM budget_level WHERE team_id = %s", team_id))


def fetch_cue(team_id: int, agent: str) -> tuple[int, int, int, str] | None:
    """The agent's `Cue`, if it has one, with the `data` of the message that it names."""
    rows = sql.run(
        "SELECT cue.seq, chain_from, repeats_from, log.data FROM cue JOIN log "
        "ON log.team_id = cue.team_id AND log.seq = cue.seq WHERE cue.team_id = %s AND agent = %s",
        *(team_id, agent),
    )
    return rows[0] if rows else None


def advance_cue(team_id: int, agent: str, cue: int, chain_from: int, repeats_from: int) -> None:
    sql.run(_ADVANCE_CUE, team_id, agent, cue, chain_from, repeats_from)


def last_calls(team_id: int, agent: str, limit: int) -> list[RecentCall]:
    """Newest first. The overview runs this for each working agent."""
    query = (
        f"SELECT {', '.join(RecentCall._fields)} FROM activity WHERE team_id = %s AND agent = %s "
        "ORDER BY number DESC LIMIT %s"
    )
    return list(map(RecentCall._make, sql.run(query, team_id, agent, limit)))
