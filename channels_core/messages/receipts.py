"""What becomes of a delivery: acknowledged, answered, overdue, dead-lettered or retried.

Each step of a human's message, and each dead letter, is also a record in the log. That is how live
pages and auditors learn of it.
"""

from collections.abc import Collection

from channels_core import needs, sql
from channels_core.entry import Entry, load_entries
from channels_core.errors import NotFound
from channels_core.i18n import Sentence
from channels_core.jobs.queue import schedule
from channels_core.log.history import withheld_deliveries
from channels_core.log.transaction import Log, open_log
from channels_core.models import Delivery, LogRow
from channels_core.registry import registry
from channels_core.schemas import Acknowledged, Receipt
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import HARNESS, AgentState, MemberType, Role, Status


def acknowledge(log: Log, actor: Actor, seqs: Collection[int]) -> Acknowledged:
    """Take messages out of the actor's inbox for good. Doing it twice is harmless."""
    if log.roster.admit(actor).type is MemberType.AGENT:
        registry().on_activity(log, actor.name, AgentState.WORKING)
    log.flush()
    rows = sql.fetch_delivery_states(log.team_id, actor.name, seqs)
    newly = [row for row in rows if row[1] != Delivery.ACKNOWLEDGED]
    if newly:
        sql.mark_acknowledged(log.team_id, [seq for seq, _, _ in newly], log.now)
        log.to_wake.add(actor.name)  # its socket has room for more
    notable = [seq for seq, state, from_human in newly if from_human or state == Delivery.DEAD]
    if notable:
        needs.close_needs(log, notable, needs.OVERDUE, needs.DEAD)
    for seq in notable:
        log.record("message.acknowledged", actor.name, actor.name, ref=seq)
    return {"acknowledged": len(rows), "unknown": sorted(set(seqs) - {row[0] for row in rows})}


def mark_answered(log: Log, asked: Entry) -> None:
    """An answer between a human and an agent also acknowledges what it answers."""
    log.flush()
    unanswered = Delivery.objects.filter(team_id=log.team_id, seq=asked.seq, answered_at=None)
    if unanswered.update(answered_at=log.now):
        sql.mark_acknowledged(log.team_id, [asked.seq], log.now)
        needs.close_needs(log, [asked.seq], needs.OVERDUE)
        log.record("message.answered", HARNESS, asked.recipient, ref=asked.seq)


def schedule_overdue_check(log: Log, entry: Entry) -> None:
    due_at = log.now + log.roster.spec.limits.overdue_after
    schedule("overdue", f"{log.team_id}:{entry.seq}", due_at, team_id=log.team_id, seq=entry.seq)


def warn_if_overdue(team_id: int, seq: int) -> None:
    waiting = Delivery.objects.filter(
        team_id=team_id, seq=seq, state=Delivery.OPEN, overdue_at=None, withdrawn_at=None
    )
    if not waiting.exists():
        return
    with open_log(team_id) as log:
        for agent in list(waiting.values_list("recipient", flat=True)):
            waiting.update(overdue_at=log.now)
            log.record("message.overdue", HARNESS, agent, ref=seq)
            needs.open_need(log, needs.OVERDUE, seq, agent)


def dead_letter(log: Log, recipient: str, seq: int) -> None:
    Delivery.objects.filter(team_id=log.team_id, seq=seq).update(state=Delivery.DEAD)
    log.record("message.dead", HARNESS, recipient, ref=seq)
    needs.open_need(log, needs.DEAD, seq, recipient)


def retry_delivery(log: Log, actor: Actor, seq: int) -> None:
    """Put a dead letter back in its inbox."""
    log.roster.admit(actor, Role.OPERATOR)
    dead = Delivery.objects.filter(team_id=log.team_id, seq=seq, state=Delivery.DEAD)
    recipient = dead.values_list("recipient", flat=True).first()
    if recipient is None:
        raise NotFound(Sentence("Message %(seq)s is not dead.", seq=seq))
    dead.update(state=Delivery.OPEN, attempts=0, attempted_at=None)
    needs.close_needs(log, [seq], needs.DEAD)
    log.record("message.retried", actor.name, recipient, ref=seq)
    log.to_wake.add(recipient)


def list_receipts(roster: Roster, seqs: Collection[int]) -> dict[int, Receipt]:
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


def get_message_with_receipt(
    roster: Roster, actor: Actor, seq: int
) -> tuple[Entry, Receipt | None]:
    is_human = roster.admit(actor).type is MemberType.HUMAN
    rows = LogRow.objects.filter(team_id=roster.team_id, seq=seq).exclude(status=Status.RECORD)
    for entry in load_entries(rows):
        if is_human or entry.sender == actor.name or was_sent_to(roster.team_id, entry, actor.name):
            return entry, list_receipts(roster, [seq]).get(seq)
    raise NotFound(
        Sentence(
            "There is no message %(seq)s that %(member)s may read.", seq=seq, member=actor.name
        )
    )


def was_sent_to(team_id: int, entry: Entry | None, member: str) -> bool:
    """Whether it was let through to this member: neither refused nor withheld."""
    if entry is None or not entry.deliverable or entry.recipient != member:
        return False
    return not withheld_deliveries(team_id).filter(seq=entry.seq).exists()


def _state(delivery: Delivery) -> str:
    if delivery.answered_at:
        return "answered"
    if delivery.state != Delivery.OPEN:
        return delivery.state
    return "delivered" if delivery.delivered_at else "queued"
