"""Finding which alerts of a parcel are firing already."""

from typing import NamedTuple

from django.db import connection

from channels_core import sql

_SELECT = 'SELECT a."key", a.id, a.run, g.id, g.severity, g."commit", g.owner, g.verdict FROM '
# A report can outgrow PostgreSQL's statistics within a second, and a plain join is then planned as
# a scan of the table for each chunk. With LIMIT, it can only look up each key by itself.
_KEY_BY_KEY = (
    f"{_SELECT} unnest(string_to_array(%s, ' ')) wanted, "
    'LATERAL (SELECT * FROM alert WHERE "key" = wanted AND resolved_at IS NULL LIMIT 1) a, '
    "LATERAL (SELECT * FROM alert_group WHERE id = a.group_id LIMIT 1) g"
)


class Firing(NamedTuple):
    id: int
    run: str
    group_id: int
    severity: str
    commit: str
    owner: str
    verdict: str


def find_firing(keys: list[str]) -> dict[str, Firing]:
    if connection.vendor == "postgresql":
        rows = sql.run(_KEY_BY_KEY, " ".join(keys))
    else:
        rows = sql.run(
            f"{_SELECT} alert a JOIN alert_group g ON g.id = a.group_id "
            f'WHERE a."key" IN ({sql.placeholders(keys)}) AND a.resolved_at IS NULL',
            *keys,
        )
    return {row[0]: Firing._make(row[1:]) for row in rows}
