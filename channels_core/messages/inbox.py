"""Inboxes. A message stays in one, and comes with every read, until it is acknowledged."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from channels_core import sql
from channels_core.entry import Entry
from channels_core.log.transaction import QUIET, Log
from channels_core.messages import envelope, receipts
from channels_core.registry import registry
from channels_core.schemas import Read
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import HARNESS, AgentState, Channel, Kind, MemberType

Message = dict[str, Any]

_FIRST = (Channel.SIDEWAYS.value, Channel.UPSTREAM.value)
_SHARING = (Channel.ALERT.value, Channel.DOWNSTREAM.value, Channel.PEER.value, QUIET)
_MAX_CHARACTERS = 2_000_000  # of bodies in one read; the rest comes with the next

# Whose turn it is among the sharing lanes. Fairness does not need to survive a restart.
_turns: Counter[tuple[int, str]] = Counter()


class _Waiting(NamedTuple):
    lane: str
    seq: int
    size: int
    from_human: bool
    attempts: int
    attempted_at: int | None


def take_messages(
    log: Log,
    actor: Actor,
    read: Read,
    *,
    patient: bool = False,
    held: dict[int, int] | None = None,
    activity: AgentState = AgentState.WAITING,
) -> list[Message]:
    """Hand out the top of the inbox: sideways, then upstream, then the other lanes in turn.

    A `patient` reader gets nothing while only quiet messages wait. `held` has the seqs that the
    reader already holds: they count towards the limit, are not handed out again, and are dropped
    from it once acknowledged. `activity` is what the agent is doing if it has no mail.
    """
    is_agent = log.roster.admit(actor).type is MemberType.AGENT
    log.flush()
    lanes = _open_lanes(log, actor.name, read)
    held = {} if held is None else held
    for seq in held.keys() - {waiting.seq for lane in lanes.values() for waiting in lane}:
        del held[seq]
    awake = any(lane != QUIET for lane in lanes)
    if is_agent:
        registry().on_activity(log, actor.name, AgentState.WORKING if awake else activity)
    if patient and not awake:
        return []
    ordered = islice(_in_order(lanes, _turns[log.team_id, actor.name]), read.limit)
    chosen = list(_within_size(waiting for waiting in ordered if waiting.seq not in held))
    if not read.peek and chosen:
        # A paused agent cannot do what a message asks, so it uses up no attempts.
        can_act = is_agent and actor.name not in log.roster.pauses
        # Nor does one that is at work and asks the gate: it may be doing just that.
        asks_again = can_act and activity is not AgentState.WORKING
        oldest = {lane[0].seq for lane in lanes.values()} if asks_again else set()
        if not _count_attempts(log, actor.name, chosen, oldest):
            return take_messages(log, actor, read, patient=patient, held=held, activity=activity)
    return _as_messages(log, actor.name, [waiting.seq for waiting in chosen])


def as_message(entry: Entry, rendered: str) -> Message:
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


def member_status(roster: Roster, name: str) -> dict[str, Any]:
    """What holds for a member whether or not it has mail."""
    standing = [
        as_message(entry, envelope.render(entry, standing=True, inherited=entry.recipient != name))
        for entry in roster.standing.get(name, ())
    ]
    return {"paused": name in roster.pauses, "standing": standing}


@cache
def _lanes_query(channels: frozenset[Channel]) -> tuple[str, int]:
    lanes = [*channels, QUIET] if Channel.ALERT in channels else list(channels)
    parts = [
        f"SELECT * FROM (SELECT {', '.join(_Waiting._fields)} FROM delivery WHERE team_id = %s "
        f"AND recipient = %s AND lane = '{lane}' AND state = 'open' ORDER BY seq LIMIT %s) {lane}"
        for lane in lanes
    ]
    return " UNION ALL ".join(parts), len(parts)


def _open_lanes(log: Log, name: str, read: Read) -> dict[str, list[_Waiting]]:
    query, parts = _lanes_query(frozenset(read.channels))
    lanes: dict[str, list[_Waiting]] = {}
    for row in sorted(sql.run(query, *(log.team_id, name, read.limit) * parts)):
        lanes.setdefault(row[0], []).append(_Waiting._make(row))
    return lanes


def _in_order(lanes: dict[str, list[_Waiting]], turn: int) -> Iterator[_Waiting]:
    sharing = [lanes[lane] for lane in _SHARING if lane in lanes]
    start = turn % len(sharing) if sharing else 0
    rounds = zip_longest(*sharing[start:], *sharing[:start])
    return chain(
        *(lanes.get(lane, ()) for lane in _FIRST), filter(None, chain.from_iterable(rounds))
    )


def _within_size(candidates: Iterator[_Waiting]) -> Iterator[_Waiting]:
    size = 0
    for waiting in candidates:
        size += waiting.size
        if size > _MAX_CHARACTERS:
            return
        yield waiting


def _count_attempts(log: Log, name: str, chosen: list[_Waiting], oldest: set[int]) -> bool:
    """Note that these are being handed out. False if one died instead, so the choice is stale.

    A repeat counts against a message only while it is the oldest in its lane, and only once per
    `redeliver_after`. So neither quick polling nor a long backlog makes a healthy message die.
    """
    limits = log.roster.spec.limits
    first = [waiting for waiting in chosen if waiting.attempted_at is None]
    repeats = [
        waiting
        for waiting in chosen
        if waiting.seq in oldest
        and waiting.attempted_at is not None
        and waiting.attempted_at + limits.redeliver_after <= log.now
    ]
    for waiting in repeats:
        if waiting.attempts >= limits.delivery_attempts and not waiting.from_human:
            receipts.dead_letter(log, name, waiting.seq)
            return False
    if seqs := [waiting.seq for waiting in first + repeats]:
        sql.run(
            "UPDATE delivery SET attempts = attempts + 1, attempted_at = %s, "
            "delivered_at = COALESCE(delivered_at, %s) "
            f"WHERE team_id = %s AND seq IN ({sql.placeholders(seqs)})",
            *(log.now, log.now, log.team_id, *seqs),
        )
    for waiting in first:
        if waiting.from_human:
            log.record("message.delivered", HARNESS, name, ref=waiting.seq)
    if any(waiting.lane in _SHARING for waiting in chosen):
        _turns[log.team_id, name] += 1
    return True


def _as_messages(log: Log, name: str, seqs: list[int]) -> list[Message]:
    found = sql.fetch_entries(log.team_id, seqs)
    registry().on_delivery(log, name, found.values())
    found |= sql.fetch_entries(log.team_id, {e.cites for e in found.values() if e.cites})
    withdrawn = _withdrawn(log, [seq for seq, e in found.items() if e.kind == Kind.CORRECTION])
    standing = {entry.seq for entry in log.roster.standing.get(name, ())}
    messages = []
    for seq in seqs:
        entry, citation = found[seq], None
        if entry.cites in found:  # unless retention has pruned it
            citation = envelope.Citation(found[entry.cites], entry.cites in withdrawn)
        rendered = envelope.render(
            entry, citation, withdrawn=seq in withdrawn, standing=seq in standing
        )
        messages.append(as_message(entry, rendered))
    return messages


def _withdrawn(log: Log, seqs: list[int]) -> set[int]:
    if not seqs:
        return set()
    rows = sql.run(
        "SELECT seq FROM delivery "
        f"WHERE team_id = %s AND seq IN ({sql.placeholders(seqs)}) AND withdrawn_at IS NOT NULL",
        *(log.team_id, *seqs),
    )
    return {seq for (seq,) in rows}
