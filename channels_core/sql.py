"""Plain SQL for the few statements on the write path, where the ORM would cost most of the time."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

from django.db import connection

from channels_core.entry import Entry

_ROWS_PER_INSERT = 100
_ENTRY_COLUMNS = ", ".join(f'"{name}"' for name in Entry._fields)


def run(sql: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall()) if cursor.description else []


def placeholders(values: Collection[object]) -> str:
    return ",".join(["%s"] * len(values))


def fetch_head(team_id: int) -> tuple[int, int]:
    """The last seq and the roster's version, as of one moment."""
    [(seq, version)] = run(
        "SELECT seq, version FROM channels_core_head WHERE team_id = %s", team_id
    )
    return seq, version


def fetch_entries(team_id: int, seqs: Collection[int]) -> dict[int, Entry]:
    if not seqs:
        return {}
    sql = f"SELECT {_ENTRY_COLUMNS} FROM log WHERE team_id = %s AND seq IN ({placeholders(seqs)})"
    return {row[0]: Entry._make(row) for row in run(sql, team_id, *seqs)}


def fetch_range(team_id: int, after: int, through: int) -> list[Entry]:
    if after == through:
        return []
    sql = f"SELECT {_ENTRY_COLUMNS} FROM log WHERE team_id = %s AND seq > %s AND seq <= %s"
    return list(map(Entry._make, run(sql + " ORDER BY seq", team_id, after, through)))


def insert(table: str, columns: Sequence[str], team_id: int, rows: Sequence[Sequence[Any]]) -> None:
    if not rows:
        return
    target = f"{table} (team_id, " + ", ".join(f'"{name}"' for name in columns) + ")"
    with connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((team_id, *row))
            return
        # Not executemany: it gives up the GIL for each row, and waits to get it back.
        one_row = f"({team_id:d}{',?' * len(columns)})"
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            some = rows[start : start + _ROWS_PER_INSERT]
            sql = f"INSERT INTO {target} VALUES {','.join([one_row] * len(some))}"
            connection.connection.execute(sql, list(chain.from_iterable(some)))


def advance_goal(team_id: int, agent: str, seq: int) -> None:
    run(
        "UPDATE channels_core_member SET goal_seq = %s "
        "WHERE team_id = %s AND name = %s AND COALESCE(goal_seq, 0) < %s",
        *(seq, team_id, agent, seq),
    )
