"""How far a message has got, for those who may ask."""

from collections.abc import Collection
from typing import NamedTuple

from channels_core.errors import NotFound
from channels_core.log.entry import Entry, entries
from channels_core.log.history import withheld
from channels_core.models import Delivery, LogRow
from channels_core.sentences import Sentence
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import MemberType, Status


class Receipt(NamedTuple):
    state: str  # queued, delivered, acknowledged, answered, dead, held or discarded
    delivered_at: int | None
    acknowledged_at: int | None
    answered_at: int | None
    overdue: bool
    standing: bool
    withdrawn: bool


def receipts_for(roster: Roster, seqs: Collection[int]) -> dict[int, Receipt]:
    standing = {entry.seq for pinned in roster.standing.values() for entry in pinned}
    return {
        delivery.seq: Receipt(
            state=_state(delivery),
            delivered_at=delivery.delivered_at,
            acknowledged_at=delivery.acknowledged_at,
            answered_at=delivery.answered_at,
            overdue=bool(delivery.overdue_at)
            and not (delivery.acknowledged_at or delivery.withdrawn_at),
            standing=delivery.seq in standing,
            withdrawn=bool(delivery.withdrawn_at),
        )
        for delivery in Delivery.objects.filter(team_id=roster.team_id, seq__in=seqs)
    }


def track(roster: Roster, actor: Actor, seq: int) -> tuple[Entry, Receipt | None]:
    is_human = roster.admit(actor).type is MemberType.HUMAN
    rows = LogRow.objects.filter(team_id=roster.team_id, seq=seq).exclude(status=Status.RECORD)
    for entry in entries(rows):
        if is_human or entry.sender == actor.name or was_sent_to(roster.team_id, entry, actor.name):
            return entry, receipts_for(roster, [seq]).get(seq)
    raise NotFound(
        Sentence(
            "There is no message %(seq)s that %(member)s may read.", seq=seq, member=actor.name
        )
    )


def was_sent_to(team_id: int, entry: Entry | None, member: str) -> bool:
    """Whether it was let through to this member: neither refused nor withheld."""
    if entry is None or not entry.deliverable or entry.recipient != member:
        return False
    return not withheld(team_id).filter(seq=entry.seq).exists()


def _state(delivery: Delivery) -> str:
    if delivery.answered_at:
        return "answered"
    if delivery.state != Delivery.OPEN:
        return delivery.state
    return "delivered" if delivery.delivered_at else "queued"
