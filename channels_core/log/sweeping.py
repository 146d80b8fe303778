"""The second half of retention: what is kept beside the log goes once its entries have.

It runs after the pruning, looks for its rows without holding
the log, and drops them a few at a time. What one sweep leaves, the next finds.
"""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from django.db.models import QuerySet

from channels_core.log import sql
from channels_core.log.retention import floor_of
from channels_core.log.transaction import open_log
from channels_core.models import Need, SendKey
from channels_core.registry import registry

_AT_ONCE = 500


class Cut(NamedTuple):
    team_id: int
    through: int  # the last entry that was pruned
    before: int  # the time at which the team's retention begins


def sweep(team_id: int, older_than: int) -> None:
    floor = floor_of(team_id)
    cut = Cut(team_id, floor.seq if floor else 0, older_than)
    drop_in_steps(
        team_id, Need.objects.filter(team_id=team_id, seq__lte=cut.through, closed_at__isnull=False)
    )
    for delete in (_drop_send_keys, *registry().delete_expired):
        delete(cut)


def drop_in_steps(team_id: int, rows: QuerySet[Any]) -> None:
    while rows.exists():
        with open_log(team_id):
            rows.model.objects.filter(pk__in=rows.values("pk")[:_AT_ONCE]).delete()
        time.sleep(0.01)  # the writer's turn


def _drop_send_keys(cut: Cut) -> None:
    for sender, keys in _pruned_keys(cut):
        with open_log(cut.team_id):
            SendKey.objects.filter(team_id=cut.team_id, sender=sender, key__in=keys).delete()
        time.sleep(0.01)


def _pruned_keys(cut: Cut) -> Iterator[tuple[str, list[str]]]:
    """A key's entries are named only in its verdict, which spares each send an index."""
    last = ("", "")
    while page := sql.run(
        'SELECT sender, "key", verdict FROM send_key WHERE team_id = %s '
        'AND (sender, "key") > (%s, %s) ORDER BY sender, "key" LIMIT %s',
        *(cut.team_id, *last, _AT_ONCE),
    ):
        last = page[-1][:2]
        keys: dict[str, list[str]] = {}
        for sender, key, text in page:
            verdict = orjson.loads(text)
            if max(one["seq"] for one in verdict.get("results", [verdict])) <= cut.through:
                keys.setdefault(sender, []).append(key)
        yield from keys.items()
