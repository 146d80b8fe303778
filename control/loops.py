"""Holding a loop's messages until an operator releases or discards them."""

from typing import Any

from channels_core import needs, sql
from channels_core.entry import Entry
from channels_core.errors import NotFound
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.messages.dispatch import set_goal
from channels_core.teams.roster import Actor, Roster
from channels_core.text import join_names
from channels_core.vocabulary import HARNESS, Role
from control import loop_detection
from control.models import HeldMessage, Loop
from control.notices import tell

NEED = "loop"
_FINDINGS = {
    loop_detection.REPEATS: "near-identical messages are going round",
    loop_detection.CHAIN: (
        "a long exchange among peers has had no word from a supervisor or a human"
    ),
}
_ITS_MESSAGES = (
    "team_id = %s AND seq IN "
    "(SELECT seq FROM channels_core_heldmessage WHERE team_id = %s AND loop = %s)"
)


def hold(log: Log, entry: Entry, rule: str, agents: frozenset[str]) -> dict[str, Any]:
    """Keep a logged message from its recipient. Returns what to add to its verdict."""
    loop = _loop_of(log, entry, rule, agents)
    HeldMessage.objects.create(team_id=log.team_id, loop=loop.seq, seq=entry.seq)
    log.flush()
    # In nobody's inbox, so that it cannot be acknowledged unseen either.
    sql.run(
        "UPDATE delivery SET state = 'held', recipient = '' WHERE team_id = %s AND seq = %s",
        *(log.team_id, entry.seq),
    )
    detail = (
        f"Logged but not delivered: {_FINDINGS[rule]}, so this is held as part of loop "
        f"{loop.seq} until an operator releases it. Do not send it again."
    )
    return {"held": True, "detail": detail}


def held_loops(roster: Roster, actor: Actor) -> list[dict[str, Any]]:
    roster.admit(actor, Role.VIEWER)
    return [_as_data(loop) for loop in Loop.objects.filter(team_id=roster.team_id).order_by("seq")]


def settle(log: Log, actor: Actor, loop_id: int, *, deliver: bool) -> dict[str, Any]:
    """Deliver a loop's messages or leave them undelivered, and start its counts again."""
    log.roster.admit(actor, Role.OPERATOR)
    loop = Loop.objects.filter(team_id=log.team_id, seq=loop_id).first()
    if loop is None:
        raise NotFound(Sentence("No loop %(id)s is held.", id=loop_id))
    settled = _as_data(loop)
    its_keys = (log.team_id, log.team_id, loop_id)
    if deliver:
        _deliver(log, its_keys)
    else:
        sql.run(f"UPDATE delivery SET state = 'discarded' WHERE {_ITS_MESSAGES}", *its_keys)
    query = f"SELECT DISTINCT sender, recipient FROM log WHERE {_ITS_MESSAGES}"
    pairs = sorted(sql.run(query, *its_keys))
    subject = began.recipient if (began := log.get(loop_id)) else ""
    verb = "released" if deliver else "discarded"
    title = f"{actor.name} {verb} the held messages of loop {loop_id}."
    data = {"discarded": not deliver}
    log.record("loop.released", actor.name, subject, ref=loop_id, body=title, data=data)
    for agent in loop.agents:
        loop_detection.start_afresh(log, agent)
    tell(log, [sender for sender, _ in pairs], title, quiet=True)
    if deliver:
        log.roster_changed()  # the one news that wakes an inbox in every process without an entry
    needs.close_needs(log, [loop_id], NEED)
    HeldMessage.objects.filter(team_id=log.team_id, loop=loop_id).delete()
    loop.delete()
    return settled


def _deliver(log: Log, its_keys: tuple[int, int, int]) -> None:
    sql.run(
        "UPDATE delivery SET state = 'open', recipient = (SELECT recipient FROM log "
        f"WHERE log.team_id = delivery.team_id AND log.seq = delivery.seq) WHERE {_ITS_MESSAGES}",
        *its_keys,
    )
    goals = "kind = 'goal' AND route = 'supervise' AND status = 'accepted'"
    query = f"SELECT recipient, seq FROM log WHERE {goals} AND {_ITS_MESSAGES}"
    for agent, seq in sql.run(query, *its_keys):
        set_goal(log, agent, seq)


def _loop_of(log: Log, entry: Entry, rule: str, agents: frozenset[str]) -> Loop:
    for loop in Loop.objects.filter(team_id=log.team_id).order_by("seq"):
        if {entry.sender, entry.recipient} & set(loop.agents):
            loop.agents = sorted(agents.union(loop.agents))
            loop.save()
            return loop
    names = sorted(agents)
    title = f"Messages among {join_names(names, most=8)} are held: {_FINDINGS[rule]}."
    record = log.record("loop.held", HARNESS, entry.sender, ref=entry.seq, body=title)
    needs.open_need(log, NEED, record.seq, entry.sender)
    tell(log, names, f"{title} An operator will decide.", quiet=True)
    return Loop.objects.create(
        team_id=log.team_id, seq=record.seq, rule=rule, agents=names, held_at=log.now
    )


def _as_data(loop: Loop) -> dict[str, Any]:
    held = HeldMessage.objects.filter(team_id=loop.team_id, loop=loop.seq).order_by("seq")
    return {
        "id": loop.seq,
        "rule": loop.rule,
        "agents": loop.agents,
        "held_at": loop.held_at,
        "seqs": list(held.values_list("seq", flat=True)),
    }
