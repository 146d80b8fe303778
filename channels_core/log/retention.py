"""Pruning the old end of a log. Nothing is pruned unless the team sets `retention`.

The record of a pruning holds the hash at which the chain now starts, and a seal for each older
entry that is kept because it is still in force.
"""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Min

from channels_core import needs
from channels_core.log import chain, sql
from channels_core.log.entry import Entry, entries
from channels_core.log.history import seq_at
from channels_core.log.transaction import Log
from channels_core.models import Delivery, LogRow, Member
from channels_core.registry import registry
from channels_core.vocabulary import HARNESS, Channel, Status

PRUNING = "log.pruned"
_AT_ONCE = 5000  # bounds how long the writer waits


class Floor(NamedTuple):
    seq: int
    hash: str
    kept: dict[str, str]


def floor_of(team_id: int) -> Floor | None:
    # By way of the index on recipients, where the harness has few records.
    records = LogRow.objects.filter(
        team_id=team_id, recipient=HARNESS, recipient_channel="", status=Status.RECORD, kind=PRUNING
    )
    return next((Floor(**record.details) for record in entries(records.order_by("-seq")[:1])), None)


def seal(entry: Entry) -> str:
    state = b"redacted" if entry.redacted else b""
    return chain.link(state + entry.hash, entry[: chain.HEADER_LENGTH], entry.digest).hex()


def prune(log: Log, older_than: int) -> int:
    """Drop some entries older than that time, stopping at unread mail. Returns how many."""
    log.flush()
    floor = floor_of(log.team_id)
    start = floor.seq if floor else 0
    through = min(seq_at(log.team_id, older_than), start + _AT_ONCE, _first_unread(log) - 1)
    last = log.get(through)
    if through <= start or last is None or (through == start + 1 and last.kind == PRUNING):
        return 0
    kept = sql.fetch_entries(log.team_id, [seq for seq in _in_force(log) if seq <= through])
    for model in (LogRow, Delivery):
        model.objects.filter(team_id=log.team_id, seq__lte=through).exclude(seq__in=kept).delete()
    for drop in registry().delete_with_entries:
        drop(log, through)
    floor = Floor(through, last.hash.hex(), {str(seq): seal(entry) for seq, entry in kept.items()})
    log.record(PRUNING, HARNESS, HARNESS, data=floor._asdict())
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
