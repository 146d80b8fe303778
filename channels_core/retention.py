"""Pruning the old end of a log. Nothing is pruned unless the team sets `retention`.

The record of a pruning holds the hash at which the chain now starts, and a seal for each older
entry that is kept because it is still in force.
"""

import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import orjson
from django.db.models import Min, QuerySet

from channels_core import needs, sql
from channels_core.log.chain import RETENTION_RECORD, ChainStart, seal
from channels_core.log.history import find_chain_start, seq_at
from channels_core.log.transaction import Log, open_log
from channels_core.models import Delivery, LogRow, Member, Need, SendKey
from channels_core.registry import registry
from channels_core.vocabulary import HARNESS, Channel

_ENTRY_BATCH = 5000  # bounds how long the writer waits


def delete_old_entries(log: Log, older_than: int) -> int:
    """Drop some entries older than that time, stopping at unread mail. Returns how many."""
    log.flush()
    floor = find_chain_start(log.team_id)
    start = floor.seq if floor else 0
    through = min(seq_at(log.team_id, older_than), start + _ENTRY_BATCH, _first_unread(log) - 1)
    last = log.get(through)
    if through <= start or last is None or (through == start + 1 and last.kind == RETENTION_RECORD):
        return 0
    kept = sql.fetch_entries(log.team_id, [seq for seq in _in_force(log) if seq <= through])
    for model in (LogRow, Delivery):
        model.objects.filter(team_id=log.team_id, seq__lte=through).exclude(seq__in=kept).delete()
    for drop in registry().delete_with_entries:
        drop(log, through)
    floor = ChainStart(
        through, last.hash.hex(), {str(seq): seal(entry) for seq, entry in kept.items()}
    )
    log.record(RETENTION_RECORD, HARNESS, HARNESS, data=floor._asdict())
    return through - start


def _first_unread(log: Log) -> int:
    waiting = Delivery.objects.filter(
        team_id=log.team_id, state=Delivery.OPEN, recipient__in=log.roster.graph.agents
    )
    firsts = [waiting.aggregate(first=Min("seq"))["first"]]
    firsts += [seq for barriers in registry().retention_barriers for seq in barriers(log)]
    return min((seq for seq in firsts if seq), default=log.seq + 1)


def _in_force(log: Log) -> set[int]:
    members = Member.objects.filter(team_id=log.team_id)
    seqs = [
        *members.values_list("goal_seq", flat=True),
        *members.values_list("pause_seq", flat=True),
        *(entry.seq for pinned in log.roster.standing.values() for entry in pinned),
        *needs.open_needs(log.team_id).values_list("seq", flat=True),
        *_released_and_unread(log.team_id),
        *(seq for needed in registry().retained_entries for seq in needed(log)),
    ]
    return {seq for seq in seqs if seq}


def _released_and_unread(team_id: int) -> Iterable[int | None]:
    """The notice of a release holds no text of its own: it cites the refused message."""
    unread = Delivery.objects.filter(team_id=team_id, state=Delivery.OPEN, lane=Channel.ALERT)
    notices = LogRow.objects.filter(team_id=team_id, seq__in=unread.values("seq"))
    return notices.filter(cites__isnull=False).values_list("cites", flat=True)


_ROW_BATCH = 500


class RetentionCutoff(NamedTuple):
    team_id: int
    through: int  # the last entry that was pruned
    before: int  # the time at which the team's retention begins


def delete_expired_rows(team_id: int, older_than: int) -> None:
    floor = find_chain_start(team_id)
    cut = RetentionCutoff(team_id, floor.seq if floor else 0, older_than)
    delete_in_batches(
        team_id, Need.objects.filter(team_id=team_id, seq__lte=cut.through, closed_at__isnull=False)
    )
    for delete in (_drop_send_keys, *registry().delete_expired):
        delete(cut)


def delete_in_batches(team_id: int, rows: QuerySet[Any]) -> None:
    while rows.exists():
        with open_log(team_id):
            rows.model.objects.filter(pk__in=rows.values("pk")[:_ROW_BATCH]).delete()
        time.sleep(0.01)  # the writer's turn


def _drop_send_keys(cut: RetentionCutoff) -> None:
    for sender, keys in _pruned_keys(cut):
        with open_log(cut.team_id):
            SendKey.objects.filter(team_id=cut.team_id, sender=sender, key__in=keys).delete()
        time.sleep(0.01)


def _pruned_keys(cut: RetentionCutoff) -> Iterator[tuple[str, list[str]]]:
    """A key's entries are named only in its verdict, which spares each send an index."""
    last = ("", "")
    while page := sql.run(
        'SELECT sender, "key", verdict FROM send_key WHERE team_id = %s '
        'AND (sender, "key") > (%s, %s) ORDER BY sender, "key" LIMIT %s',
        *(cut.team_id, *last, _ROW_BATCH),
    ):
        last = page[-1][:2]
        keys: dict[str, list[str]] = {}
        for sender, key, text in page:
            verdict = orjson.loads(text)
            if max(one["seq"] for one in verdict.get("results", [verdict])) <= cut.through:
                keys.setdefault(sender, []).append(key)
        yield from keys.items()
