"""The core's raw SQL, for hot paths and for what the ORM cannot say.

On SQLite a lookup here takes 10 to 20 microseconds, and through the ORM 110 to 250. The writer runs
most of these statements while it holds the team's lock.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from django.db import Error, connection

from channels_core.entry import Entry

_ROWS_PER_INSERT = 100
_SELECT_ENTRIES = "SELECT {} FROM log WHERE team_id = %s".format(
    ", ".join(f'"{name}"' for name in Entry._fields)
)
# A server that froze or lost power under the lock would stop its team until TCP gave up, in hours.
_IDLE_TIMEOUT = "30s"
# The first half of each advisory lock's key. The second is 0, or a secret key's fingerprint.
_EXCLUSIVE_LOCK, SECRET_KEY_LOCK = 0x66770001, 0x66770002


class OpenDelivery(NamedTuple):
    lane: str
    seq: int
    size: int
    from_human: bool
    attempts: int
    attempted_at: int | None


def run(sql: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall()) if cursor.description else []


def placeholders(values: Collection[object]) -> str:
    return ",".join(["%s"] * len(values))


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


def fetch_head(team_id: int) -> tuple[int, int]:
    """The last seq and the roster's version, as of one moment."""
    [(seq, version)] = run(
        "SELECT seq, version FROM channels_core_head WHERE team_id = %s", team_id
    )
    return seq, version


def lock_head(team_id: int) -> tuple[int, bytes, int, str]:
    """Its seq, hash, version and throttle. SQLite has no row locks, and begins IMMEDIATE."""
    limit = lock = ""
    if connection.features.has_select_for_update:
        limit = f", set_config('idle_in_transaction_session_timeout', '{_IDLE_TIMEOUT}', true)"
        lock = " FOR UPDATE"
    query = f"SELECT seq, hash, version, throttle{limit} FROM channels_core_head WHERE team_id = %s"
    [(seq, hash, version, throttle, *_)] = run(query + lock, team_id)
    return seq, hash, version, throttle


def update_head(team_id: int, seq: int, hash: bytes, version: int, throttle: str) -> None:
    columns = "seq = %s, hash = %s, version = %s, throttle = %s"
    query = f"UPDATE channels_core_head SET {columns} WHERE team_id = %s"
    run(query, seq, hash, version, throttle, team_id)


def fetch_entries(team_id: int, seqs: Collection[int]) -> dict[int, Entry]:
    query = f"{_SELECT_ENTRIES} AND seq IN ({placeholders(seqs)})"
    return {row[0]: Entry._make(row) for row in run(query, team_id, *seqs)} if seqs else {}


def fetch_range(team_id: int, after: int, through: int) -> list[Entry]:
    query = f"{_SELECT_ENTRIES} AND seq > %s AND seq <= %s ORDER BY seq"
    return list(map(Entry._make, run(query, team_id, after, through))) if after != through else []


def fetch_time_at(team_id: int, seq: int) -> int | None:
    """When the last entry up to `seq` was written. A bisection asks this some twenty times."""
    query = "SELECT at FROM log WHERE team_id = %s AND seq <= %s ORDER BY seq DESC LIMIT 1"
    return next((at for (at,) in run(query, team_id, seq)), None)


def fetch_first_seqs(
    team_id: int, name: str, channels: Sequence[str], after: int, through: int
) -> Sequence[int | None]:
    """For each of a member's channels, some seq in the range. Open pages ask after each commit."""
    seek = (
        "(SELECT seq FROM log WHERE team_id = %s AND {0} = %s AND {0}_channel = %s "
        "AND seq > %s AND seq <= %s ORDER BY seq LIMIT 1)"
    )
    either = f"coalesce({seek.format('sender')}, {seek.format('recipient')})"
    values = [v for channel in channels for v in (team_id, name, str(channel), after, through) * 2]
    return tuple(run(f"SELECT {', '.join([either] * len(channels))}", *values)[0])


def advance_goal(team_id: int, agent: str, seq: int) -> None:
    """A goal that was held and is released later does not replace a newer one."""
    run(
        "UPDATE channels_core_member SET goal_seq = %s "
        "WHERE team_id = %s AND name = %s AND COALESCE(goal_seq, 0) < %s",
        *(seq, team_id, agent, seq),
    )


def fetch_send_keys(team_id: int, sender: str, keys: set[str]) -> dict[str, tuple[bytes, str]]:
    """The fingerprint and the stored result of each key that has been used."""
    query = (
        'SELECT "key", fingerprint, verdict FROM send_key '
        f'WHERE team_id = %s AND sender = %s AND "key" IN ({placeholders(keys)})'
    )
    return {row[0]: row[1:] for row in run(query, team_id, sender, *keys)} if keys else {}


def fetch_send_keys_after(
    team_id: int, sender: str, key: str, limit: int
) -> list[tuple[str, str, str]]:
    """Senders, keys and stored results. The row comparison seeks in the primary key's index."""
    return run(
        'SELECT sender, "key", verdict FROM send_key WHERE team_id = %s '
        'AND (sender, "key") > (%s, %s) ORDER BY sender, "key" LIMIT %s',
        *(team_id, sender, key, limit),
    )


@cache
def _lanes_query(lanes: frozenset[str]) -> str:
    return " UNION ALL ".join(
        f"SELECT * FROM (SELECT {', '.join(OpenDelivery._fields)} FROM delivery WHERE team_id = %s "
        f"AND recipient = %s AND lane = '{lane}' AND state = 'open' ORDER BY seq LIMIT %s) {lane}"
        for lane in lanes
    )


def fetch_open_deliveries(
    team_id: int, name: str, lanes: frozenset[str], limit: int
) -> list[OpenDelivery]:
    """The oldest `limit` of each lane, sorted by lane and seq."""
    rows = run(_lanes_query(lanes), *(team_id, name, limit) * len(lanes))
    return list(map(OpenDelivery._make, sorted(rows)))


def _in_seqs(seqs: Collection[int]) -> str:
    return f"WHERE team_id = %s AND seq IN ({placeholders(seqs)})"


def fetch_delivery_states(
    team_id: int, name: str, seqs: Collection[int]
) -> list[tuple[int, str, bool]]:
    query = f"SELECT seq, state, from_human FROM delivery {_in_seqs(seqs)} AND recipient = %s"
    return run(query, team_id, *seqs, name) if seqs else []


def fetch_withdrawn(team_id: int, seqs: Collection[int]) -> set[int]:
    query = f"SELECT seq FROM delivery {_in_seqs(seqs)} AND withdrawn_at IS NOT NULL"
    return {seq for (seq,) in run(query, team_id, *seqs)} if seqs else set()


def mark_attempted(team_id: int, seqs: Collection[int], now: int) -> None:
    run(
        "UPDATE delivery SET attempts = attempts + 1, attempted_at = %s, "
        f"delivered_at = COALESCE(delivered_at, %s) {_in_seqs(seqs)}",
        *(now, now, team_id, *seqs),
    )


def mark_acknowledged(team_id: int, seqs: Collection[int], now: int) -> None:
    run(
        "UPDATE delivery SET state = 'acknowledged', delivered_at = COALESCE(delivered_at, %s), "
        f"acknowledged_at = COALESCE(acknowledged_at, %s) {_in_seqs(seqs)}",
        *(now, now, team_id, *seqs),
    )


def checkpoint_wal() -> bool:
    """Empty SQLite's write-ahead log. False if a reader was in the way."""
    # It holds the writer's lock while it waits for readers, and a backup reads for long.
    [(timeout,)] = run("PRAGMA busy_timeout")
    run("PRAGMA busy_timeout = 50")
    try:
        [(busy, _, _)] = run("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        run(f"PRAGMA busy_timeout = {timeout:d}")
    return not busy


@contextmanager
def advisory_lock() -> Iterator[None]:
    """Exclusive across all machines that use the database. A process that dies releases it."""
    if connection.vendor != "postgresql":
        yield
        return
    run("SELECT pg_advisory_lock(%s, 0)", _EXCLUSIVE_LOCK)
    try:
        yield
    finally:
        with suppress(Error):
            run("SELECT pg_advisory_unlock(%s, 0)", _EXCLUSIVE_LOCK)
