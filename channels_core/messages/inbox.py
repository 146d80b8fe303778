"""Inboxes. A message stays in one, and comes with every read, until it is acknowledged."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from channels_core import sql
from channels_core.entry import Entry
from channels_core.log.transaction import QUIET, Log
from channels_core.messages import envelope, receipts
from channels_core.models import Member
from channels_core.registry import registry
from channels_core.schemas import InboxMessage, MemberStatus, Read
from channels_core.sql import OpenDelivery
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import HARNESS, AgentState, Channel, Kind, MemberType

_PRIORITY = (Channel.SIDEWAYS.value, Channel.UPSTREAM.value)
_ROUND_ROBIN = (Channel.ALERT.value, Channel.DOWNSTREAM.value, Channel.PEER.value, QUIET)
_MAX_CHARACTERS = 2_000_000  # of bodies in one read; the rest comes with the next

# Whose turn it is among the round-robin lanes. Fairness does not need to survive a restart.
_turns: Counter[tuple[int, str]] = Counter()


def take_messages(
    log: Log,
    actor: Actor,
    read: Read,
    *,
    hold_quiet: bool = False,
    in_flight: dict[int, int] | None = None,
    activity: AgentState = AgentState.WAITING,
) -> list[InboxMessage]:
    """Deliver the top of the inbox: sideways, then upstream, then the other lanes in turn.

    With `hold_quiet`, nothing comes while only quiet messages wait. `in_flight` has the seqs that
    the reader already holds: they count towards the limit, are not delivered again, and are dropped
    from it once acknowledged. `activity` is what the agent is doing if its inbox is empty.
    """
    is_agent = log.roster.admit(actor).type is MemberType.AGENT
    log.flush()
    lanes = _open_lanes(log, actor.name, read)
    in_flight = {} if in_flight is None else in_flight
    for seq in in_flight.keys() - {delivery.seq for lane in lanes.values() for delivery in lane}:
        del in_flight[seq]
    awake = any(lane != QUIET for lane in lanes)
    if is_agent:
        registry().on_activity(log, actor.name, AgentState.WORKING if awake else activity)
    if hold_quiet and not awake:
        return []
    ordered = islice(_in_order(lanes, _turns[log.team_id, actor.name]), read.limit)
    chosen = list(_within_size(delivery for delivery in ordered if delivery.seq not in in_flight))
    if not read.peek and chosen:
        # A paused agent cannot do what a message asks, so it uses up no attempts.
        can_act = is_agent and actor.name not in log.roster.pauses
        # Nor does one that is at work and asks the gate: it may be doing just that.
        asks_again = can_act and activity is not AgentState.WORKING
        oldest = {lane[0].seq for lane in lanes.values()} if asks_again else set()
        if not _count_attempts(log, actor.name, chosen, oldest):
            return take_messages(
                log, actor, read, hold_quiet=hold_quiet, in_flight=in_flight, activity=activity
            )
    return _as_messages(log, actor.name, [delivery.seq for delivery in chosen])


def as_message(entry: Entry, rendered: str) -> InboxMessage:
    return {
        "seq": entry.seq,
        "at": entry.at,
        "channel": entry.recipient_channel,
        "kind": entry.kind,
        "sender": entry.sender,
        "sender_type": entry.sender_type,
        "body": entry.body,
        "reply_to": entry.reply_to,
        "cites": entry.cites,
        "violation": entry.violation or None,
        "envelope": rendered,
    }


def member_status(roster: Roster, name: str) -> MemberStatus:
    """What holds for a member whether or not it has messages."""
    standing = [
        as_message(entry, envelope.render(entry, standing=True, inherited=entry.recipient != name))
        for entry in roster.standing.get(name, ())
    ]
    return {"paused": name in roster.pauses, "standing": standing}


def get_goal(team_id: int, name: str) -> InboxMessage | None:
    seq = Member.objects.get(team_id=team_id, name=name).goal_seq
    goal = sql.fetch_entries(team_id, [seq])[seq] if seq else None
    return as_message(goal, envelope.render(goal)) if goal else None


def _open_lanes(log: Log, name: str, read: Read) -> dict[str, list[OpenDelivery]]:
    wanted = frozenset([*read.channels, QUIET] if Channel.ALERT in read.channels else read.channels)
    lanes: dict[str, list[OpenDelivery]] = {}
    for delivery in sql.fetch_open_deliveries(log.team_id, name, wanted, read.limit):
        lanes.setdefault(delivery.lane, []).append(delivery)
    return lanes


def _in_order(lanes: dict[str, list[OpenDelivery]], turn: int) -> Iterator[OpenDelivery]:
    sharing = [lanes[lane] for lane in _ROUND_ROBIN if lane in lanes]
    start = turn % len(sharing) if sharing else 0
    rounds = zip_longest(*sharing[start:], *sharing[:start])
    return chain(
        *(lanes.get(lane, ()) for lane in _PRIORITY), filter(None, chain.from_iterable(rounds))
    )


def _within_size(candidates: Iterator[OpenDelivery]) -> Iterator[OpenDelivery]:
    size = 0
    for delivery in candidates:
        size += delivery.size
        if size > _MAX_CHARACTERS:
            return
        yield delivery


def _count_attempts(log: Log, name: str, chosen: list[OpenDelivery], oldest: set[int]) -> bool:
    """Note that these are being delivered. False if one became a dead letter instead.

    A repeat counts against a message only while it is the oldest in its lane, and only once per
    `redeliver_after`. So neither quick polling nor a long backlog dead-letters a healthy message.
    """
    limits = log.roster.spec.limits
    first = [delivery for delivery in chosen if delivery.attempted_at is None]
    repeats = [
        delivery
        for delivery in chosen
        if delivery.seq in oldest
        and delivery.attempted_at is not None
        and delivery.attempted_at + limits.redeliver_after <= log.now
    ]
    for delivery in repeats:
        if delivery.attempts >= limits.delivery_attempts and not delivery.from_human:
            receipts.dead_letter(log, name, delivery.seq)
            return False
    if seqs := [delivery.seq for delivery in first + repeats]:
        sql.mark_attempted(log.team_id, seqs, log.now)
    for delivery in first:
        if delivery.from_human:
            log.record("message.delivered", HARNESS, name, ref=delivery.seq)
    if any(delivery.lane in _ROUND_ROBIN for delivery in chosen):
        _turns[log.team_id, name] += 1
    return True


def _as_messages(log: Log, name: str, seqs: list[int]) -> list[InboxMessage]:
    found = sql.fetch_entries(log.team_id, seqs)
    registry().on_delivery(log, name, found.values())
    found |= sql.fetch_entries(log.team_id, {e.cites for e in found.values() if e.cites})
    corrections = [seq for seq, entry in found.items() if entry.kind == Kind.CORRECTION]
    withdrawn = sql.fetch_withdrawn(log.team_id, corrections)
    standing = {entry.seq for entry in log.roster.standing.get(name, ())}
    messages = []
    for seq in seqs:
        entry, citation = found[seq], None
        if entry.cites in found:  # unless retention has deleted it
            citation = envelope.Citation(found[entry.cites], entry.cites in withdrawn)
        rendered = envelope.render(
            entry, citation, withdrawn=seq in withdrawn, standing=seq in standing
        )
        messages.append(as_message(entry, rendered))
    return messages
