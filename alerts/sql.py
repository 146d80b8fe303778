"""Raw SQL for what runs once an alert or once a chunk: ingestion, dispatch and the banner.

On SQLite, those that were timed take 10 to 15 µs each, and 75 to 470 µs through the ORM. Ingesting
one failure takes under 800 µs in all, and the team's log is locked meanwhile.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import orjson
from django.db import connection
from django.db.models import Model

from alerts import holds
from alerts.batch import Item
from alerts.models import Group
from alerts.routing.facts import Facts
from alerts.routing.matcher import max_severity
from channels_core.log.transaction import Log
from channels_core.sql import insert, placeholders, run

Row = TypeVar("Row", bound=Model)

_ALERT_COLUMNS = ("group_id", "stream", "run", "last_at", "key", "times", *Item._fields[7:])
_FIRING = 'SELECT a."key", a.id, a.run, g.id, g.severity, g."commit", g.owner, g.verdict FROM '
# A report can outgrow PostgreSQL's statistics within a second, and a plain join is then planned as
# a scan of the table for each chunk. With LIMIT, it can only look up each key by itself.
_FIRING_KEY_BY_KEY = (
    f"{_FIRING} unnest(string_to_array(%s, ' ')) wanted, "
    'LATERAL (SELECT * FROM alert WHERE "key" = wanted AND resolved_at IS NULL LIMIT 1) a, '
    "LATERAL (SELECT * FROM alert_group WHERE id = a.group_id LIMIT 1) g"
)
# An overdue correction has a banner of its own.
_IN_BANNER = (
    "i.team_id = %s AND i.resolved_at IS NULL AND i.acknowledged_at IS NULL AND NOT EXISTS ("
    "SELECT 1 FROM alert_group g WHERE g.team_id = i.team_id AND g.incident_id = i.id "
    "AND g.type = 'correction.overdue')"
)


class FiringAlert(NamedTuple):
    id: int
    run: str
    group_id: int
    severity: str
    commit: str
    owner: str
    routing: str


@cache
def _columns(model: type[Model]) -> tuple[list[str], str]:
    """Those after the id, as attributes and as SQL."""
    names = [field.attname for field in model._meta.fields if not field.primary_key]
    return names, ", ".join(f'"{name}"' for name in names)


def insert_row(row: Row) -> Row:
    names, columns = _columns(type(row))
    [(row.pk,)] = run(
        f"INSERT INTO {row._meta.db_table} ({columns}) VALUES ({placeholders(names)}) RETURNING id",
        *(getattr(row, name) for name in names),
    )
    return row


def get_memo(log: Log, key: str) -> Any:
    query = 'SELECT value FROM alert_memo WHERE team_id = %s AND "key" = %s AND expires_at > %s'
    rows = run(query, log.team_id, key, log.now)
    return orjson.loads(rows[0][0]) if rows else None


def set_memo(log: Log, key: str, value: object, ttl: int) -> None:
    run(
        'INSERT INTO alert_memo (team_id, "key", value, expires_at) VALUES (%s, %s, %s, %s) '
        'ON CONFLICT (team_id, "key") DO UPDATE '
        "SET value = excluded.value, expires_at = excluded.expires_at",
        *(log.team_id, key, orjson.dumps(value).decode(), log.now + ttl),
    )


def is_release_due_by(key: str, due_at: int) -> bool:
    query = 'SELECT 1 FROM channels_core_job WHERE name = %s AND "key" = %s AND due_at <= %s'
    return bool(run(query, holds.RELEASE_JOB, key, due_at))


def find_firing(keys: list[str]) -> dict[str, FiringAlert]:
    if connection.vendor == "postgresql":
        rows = run(_FIRING_KEY_BY_KEY, " ".join(keys))
    else:
        rows = run(
            f"{_FIRING} alert a JOIN alert_group g ON g.id = a.group_id "
            f'WHERE a."key" IN ({placeholders(keys)}) AND a.resolved_at IS NULL',
            *keys,
        )
    return {row[0]: FiringAlert._make(row[1:]) for row in rows}


def scan_stream(stream: str, after: int, limit: int) -> list[tuple[int, str, str, str, str]]:
    return run(
        'SELECT id, "key", scope, run, '
        '(SELECT "commit" FROM alert_group g WHERE g.id = alert.group_id) FROM alert '
        "WHERE stream = %s AND stream > '' AND resolved_at IS NULL "  # the index's condition
        "AND id > %s ORDER BY id LIMIT %s",
        *(stream, after, limit),
    )


def insert_alerts(log: Log, stream: str, order: str, items: list[tuple[int, Item]]) -> None:
    rows = [(group, stream, order, log.now, i.key, i.times, *i[7:]) for group, i in items]
    insert("alert", _ALERT_COLUMNS, log.team_id, rows)


def count_repeats(log: Log, ids: list[int], times: int) -> None:
    query = f"UPDATE alert SET times = times + %s, last_at = %s WHERE id IN ({placeholders(ids)})"
    run(query, times, log.now, *ids)


def mark_resolved(log: Log, ids: Collection[int], by: str, *, notify: bool = True) -> set[int]:
    """Returns the incidents of these alerts. Without `notify`, their owners are not notified."""
    if not ids:
        return set()
    rows = run(
        "UPDATE alert SET resolved_at = %s, resolved_by = %s "
        f"WHERE id IN ({placeholders(ids)}) AND resolved_at IS NULL RETURNING group_id",
        *(log.now, by, *ids),
    )
    incidents = set()
    for group_id, number in Counter(group_id for (group_id,) in rows).items():
        [(incident_id,)] = run(
            "UPDATE alert_group SET firing = firing - %s, "
            "untold_resolved = untold_resolved + CASE WHEN message_seq > 0 THEN %s ELSE 0 END, "
            "operator_wait = CASE WHEN firing > %s THEN operator_wait ELSE '' END, "
            "agent_wait = CASE WHEN firing > %s THEN agent_wait ELSE '' END "
            "WHERE id = %s RETURNING incident_id",
            *(number, number if notify else 0, number, number, group_id),
        )
        if incident_id:
            incidents.add(incident_id)
    if incidents and notify:
        # Or an alert that fires again would join its old incident, with no notification.
        run(
            f"UPDATE alert_incident SET cause = '' WHERE id IN ({placeholders(incidents)})",
            *incidents,
        )
    return incidents


def update_groups(groups: Sequence[Group], **values: object) -> None:
    """Changes both the rows and the instances."""
    for group in groups:
        group.__dict__.update(values)
    if groups:
        sets = ", ".join(f"{name} = %s" for name in values)
        query = f"UPDATE alert_group SET {sets} WHERE id IN ({placeholders(groups)})"
        run(query, *values.values(), *(group.pk for group in groups))


def count_held(log: Log, hold: str, limit: int) -> int:
    [(count,)] = run(
        "SELECT sum(firing) FROM "
        "(SELECT firing FROM alert_group WHERE team_id = %s AND operator_wait = %s LIMIT %s) held",
        *(log.team_id, hold, limit),
    )
    return int(count)


def join_incident(log: Log, cause: str, within: int, count: int) -> tuple[int, int] | None:
    """Add `count` to a recent open incident's notification. Returns the ids of both."""
    for incident_id, notification_id in run(
        "SELECT i.id, n.id FROM alert_incident i JOIN alert_notification n "
        "ON n.team_id = i.team_id AND n.seq = i.seq "
        "WHERE i.team_id = %s AND i.cause = %s AND i.resolved_at IS NULL AND i.opened_at > %s",
        *(log.team_id, cause, log.now - within),
    ):
        query = "UPDATE alert_notification SET count = count + %s WHERE id = %s"
        run(query, count, notification_id)
        return incident_id, notification_id
    return None


def join_storm(log: Log, cause: str, title: str, severity: str) -> int | None:
    """Retitle an unacknowledged storm incident and raise its severity. Returns its id."""
    for incident_id, before in run(
        "SELECT id, severity FROM alert_incident "
        "WHERE team_id = %s AND cause = %s AND resolved_at IS NULL AND acknowledged_at IS NULL",
        *(log.team_id, cause),
    ):
        query = "UPDATE alert_incident SET title = %s, severity = %s WHERE id = %s"
        run(query, title, max_severity([before, severity]), incident_id)
        return int(incident_id)
    return None


def _firing_in(ids: list[int]) -> str:
    return f"FROM alert WHERE group_id IN ({placeholders(ids)}) AND resolved_at IS NULL LIMIT %s"


def sample_alerts(group_ids: list[int], limit: int) -> list[tuple[str, str, int | None, str, str]]:
    return run(f"SELECT title, path, line, url, body {_firing_in(group_ids)}", *group_ids, limit)


def count_by_rule_and_path(group_ids: list[int], limit: int) -> list[tuple[str, str, int]]:
    sample = f"(SELECT code, path {_firing_in(group_ids)}) sample"
    return run(f"SELECT code, path, count(*) FROM {sample} GROUP BY code, path", *group_ids, limit)


def _facts(condition: str, *values: object) -> Iterator[Facts]:
    for *columns, labels in run(
        'SELECT g.type, g.severity, g.sender, g.source, g.branch, g."commit", a.title, a.path, '
        "a.labels FROM alert_group g JOIN alert a ON a.group_id = g.id AND a.resolved_at IS NULL "
        f"WHERE {condition}",
        *values,
    ):
        yield Facts._make((*columns, orjson.loads(labels)))


def facts_in_group(group: Group, limit: int) -> Iterator[Facts]:
    return _facts(f"g.id = %s LIMIT {limit:d}", group.pk)


def facts_in_open_incidents(team_id: int, limit: int) -> Iterator[Facts]:
    return _facts(
        "g.team_id = %s AND g.incident_id IN (SELECT id FROM alert_incident "
        f"WHERE team_id = %s AND resolved_at IS NULL) ORDER BY g.incident_id DESC LIMIT {limit:d}",
        *(team_id, team_id),
    )


def newest_banner_incident(team_id: int) -> list[tuple[int, str, str, int]]:
    query = "SELECT i.id, i.title, i.severity, count(*) OVER () FROM alert_incident i"
    return run(f"{query} WHERE {_IN_BANNER} ORDER BY i.id DESC LIMIT 1", team_id)


def banner_notifications(team_id: int, limit: int) -> list[tuple[int, str, str]]:
    return run(
        "SELECT n.id, n.title, substr(n.body, 1, 200) FROM (SELECT * FROM alert_notification "
        "WHERE team_id = %s ORDER BY seq DESC LIMIT %s) n WHERE EXISTS ("
        f"SELECT 1 FROM alert_incident i WHERE i.id = n.incident_id AND {_IN_BANNER}) "
        "ORDER BY n.seq",
        *(team_id, limit, team_id),
    )
