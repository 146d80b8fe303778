"""Retention: deleting the old end of a log, then the rows about it. Off unless the team sets it.

The record of a deletion holds the hash at which the chain now starts, and a seal for each older
entry that is kept because it is still in force. The other rows are found without holding the log
and deleted in batches, so what one run leaves, the next finds.
"""

import time
from collections.abc import Iterable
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
_ROW_BATCH = 500


class RetentionCutoff(NamedTuple):
    team_id: int
    through: int  # the last entry that was deleted
    before: int  # the time at which the team's retention begins


def delete_old_entries(log: Log, older_than: int) -> int:
    """Delete a batch of older entries, stopping at the first unread one. Returns how many."""
    log.flush()
    chain_start = find_chain_start(log.team_id)
    start = chain_start.seq if chain_start else 0
    through = min(seq_at(log.team_id, older_than), start + _ENTRY_BATCH, _first_unread(log) - 1)
    last = log.get(through)
    if through <= start or last is None or (through == start + 1 and last.kind == RETENTION_RECORD):
        return 0
    kept = sql.fetch_entries(log.team_id, [seq for seq in _in_force(log) if seq <= through])
    for model in (LogRow, Delivery):
        model.objects.filter(team_id=log.team_id, seq__lte=through).exclude(seq__in=kept).delete()
    for delete in registry().delete_with_entries:
        delete(log, through)
    seals = {str(seq): seal(entry) for seq, entry in kept.items()}
    data = ChainStart(through, last.hash.hex(), seals)._asdict()
    log.record(RETENTION_RECORD, HARNESS, HARNESS, data=data)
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


def delete_expired_rows(team_id: int, older_than: int) -> None:
    chain_start = find_chain_start(team_id)
    cutoff = RetentionCutoff(team_id, chain_start.seq if chain_start else 0, older_than)
    delete_in_batches(
        team_id,
        Need.objects.filter(team_id=team_id, seq__lte=cutoff.through, closed_at__isnull=False),
    )
    for delete in (_delete_send_keys, *registry().delete_expired):
        delete(cutoff)


def delete_in_batches(team_id: int, rows: QuerySet[Any]) -> None:
    while rows.exists():
        with open_log(team_id):
            rows.model.objects.filter(pk__in=rows.values("pk")[:_ROW_BATCH]).delete()
        time.sleep(0.01)  # the writer's turn


def _delete_send_keys(cutoff: RetentionCutoff) -> None:
    """A key's entries are named only in its stored result, which spares each send an index."""
    last = ("", "")
    while page := sql.fetch_send_keys_after(cutoff.team_id, *last, _ROW_BATCH):
        last = page[-1][:2]
        expired: dict[str, list[str]] = {}
        for sender, key, text in page:
            result = orjson.loads(text)
            if max(one["seq"] for one in result.get("results", [result])) <= cutoff.through:
                expired.setdefault(sender, []).append(key)
        for sender, keys in expired.items():
            with open_log(cutoff.team_id):
                SendKey.objects.filter(team_id=cutoff.team_id, sender=sender, key__in=keys).delete()
            time.sleep(0.01)
