"""Plain SQL for the path that every alert takes, where the ORM would cost most of the time."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import orjson
from django.db.models import Model

from alerts.models import Group
from channels_core import sql
from channels_core.log.transaction import Log

Row = TypeVar("Row", bound=Model)

_GROUP = ", ".join(f'"{field.column}"' for field in Group._meta.fields)
_known: WeakKeyDictionary[Log, dict[str, int]] = WeakKeyDictionary()


def known(log: Log) -> dict[str, int]:
    """What this transaction has found out. A flood asks the same for each alert in a commit."""
    return _known.setdefault(log, {})


@cache
def _columns(model: type[Model]) -> tuple[list[str], str]:
    """Those after the id, as attributes and as SQL."""
    names = [field.attname for field in model._meta.fields if not field.primary_key]
    return names, ", ".join(f'"{name}"' for name in names)


def add(row: Row) -> Row:
    names, columns = _columns(type(row))
    [(row.pk,)] = sql.run(
        f"INSERT INTO {row._meta.db_table} ({columns}) VALUES ({sql.placeholders(names)}) RETURNING id",
        *(getattr(row, name) for name in names),
    )
    return row


def change(groups: Sequence[Group], **values: Any) -> None:
    for group in groups:
        group.__dict__.update(values)
    if groups:
        sets = ", ".join(f"{name} = %s" for name in values)
        sql.run(
            f"UPDATE alert_group SET {sets} WHERE id IN ({sql.placeholders(groups)})",
            *values.values(),
            *(group.pk for group in groups),
        )


def groups_where(log: Log, condition: str, *values: Any, limit: int) -> list[Group]:
    rows = sql.run(
        f"SELECT {_GROUP} FROM alert_group WHERE team_id = %s AND {condition} "
        f"ORDER BY id LIMIT {limit:d}",
        *(log.team_id, *values),
    )
    return [Group(*row) for row in rows]  # by position, which is several times faster


def recall(log: Log, key: str) -> Any:
    rows = sql.run(
        'SELECT value FROM alert_memo WHERE team_id = %s AND "key" = %s AND expires_at > %s',
        *(log.team_id, key, log.now),
    )
    return orjson.loads(rows[0][0]) if rows else None


def remember(log: Log, key: str, value: Any, length: int) -> None:
    sql.run(
        'INSERT INTO alert_memo (team_id, "key", value, expires_at) VALUES (%s, %s, %s, %s) '
        'ON CONFLICT (team_id, "key") DO UPDATE '
        "SET value = excluded.value, expires_at = excluded.expires_at",
        *(log.team_id, key, orjson.dumps(value).decode(), log.now + length),
    )


def exceeds(log: Log, key: str, allowed: int, within: int, events: int = 1) -> bool:
    """Count events, and say whether there have now been more than `allowed` in the window."""
    if key in known(log):
        return True
    times = [at for at in recall(log, key) or () if at > log.now - within]
    times = (times + [log.now] * min(events, allowed + 1))[-allowed - 1 :]
    remember(log, key, times, within)
    if len(times) > allowed:
        known(log)[key] = log.now
    return len(times) > allowed
