"""Holding a loop's messages until an operator releases or discards them."""

from django.db.models import OuterRef, Subquery

from channels_core import needs
from channels_core.entry import Entry
from channels_core.errors import NotFound
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.messages.notices import notify_members
from channels_core.models import Delivery, LogRow
from channels_core.sql import advance_goal
from channels_core.teams.roster import Actor
from channels_core.text import join_names
from channels_core.vocabulary import HARNESS, Kind, Role, Route, Status
from control.models import HeldMessage, Loop
from control.schemas import LoopInfo
from control.selectors import describe_loop
from control.services.loop_detection import CHAIN, REPEATS, reset_counts

NEED = "loop"
_FINDINGS = {
    REPEATS: "they keep repeating near-identical messages",
    CHAIN: "a long exchange among peers has had no word from a supervisor or a human",
}


def hold_in_loop(log: Log, entry: Entry, rule: str, agents: frozenset[str]) -> str:
    """Keep a logged message from its recipient. Returns the explanation for its sender."""
    loop = _loop_of(log, entry, rule, agents)
    HeldMessage.objects.create(team_id=log.team_id, loop=loop.seq, seq=entry.seq)
    log.flush()
    # In nobody's inbox, so that it cannot be acknowledged unseen either.
    Delivery.objects.filter(team_id=log.team_id, seq=entry.seq).update(state="held", recipient="")
    return (
        f"Logged but not delivered: {_FINDINGS[rule]}, so this is held as part of loop "
        f"{loop.seq} until an operator releases it. Do not send it again."
    )


def resolve_loop(log: Log, actor: Actor, loop_id: int, *, deliver: bool) -> LoopInfo:
    """Deliver a loop's messages or leave them undelivered, and start its counts again."""
    log.roster.admit(actor, Role.OPERATOR)
    loop = Loop.objects.filter(team_id=log.team_id, seq=loop_id).first()
    if loop is None:
        raise NotFound(Sentence("No loop %(id)s is held.", id=loop_id))
    resolved = describe_loop(loop)
    held = HeldMessage.objects.filter(team_id=log.team_id, loop=loop_id)
    messages = LogRow.objects.filter(team_id=log.team_id, seq__in=held.values("seq"))
    deliveries = Delivery.objects.filter(team_id=log.team_id, seq__in=held.values("seq"))
    if deliver:
        logged = LogRow.objects.filter(team_id=log.team_id, seq=OuterRef("seq"))
        deliveries.update(state=Delivery.OPEN, recipient=Subquery(logged.values("recipient")))
        goals = messages.filter(kind=Kind.GOAL, route=Route.SUPERVISE, status=Status.ACCEPTED)
        for agent, seq in goals.values_list("recipient", "seq"):
            advance_goal(log.team_id, agent, seq)
    else:
        deliveries.update(state="discarded")
    senders = sorted(messages.values_list("sender", flat=True).distinct())
    subject = began.recipient if (began := log.get(loop_id)) else ""
    verb = "released" if deliver else "discarded"
    title = f"{actor.name} {verb} the held messages of loop {loop_id}."
    data = {"discarded": not deliver}
    log.record("loop.released", actor.name, subject, ref=loop_id, body=title, data=data)
    for agent in loop.agents:
        reset_counts(log, agent)
    notify_members(log, senders, title, quiet=True)
    if deliver:
        log.roster_changed()  # only this wakes an inbox in every process without a new entry
    needs.close_needs(log, [loop_id], NEED)
    held.delete()
    loop.delete()
    return resolved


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
    notify_members(log, names, f"{title} An operator will decide.", quiet=True)
    return Loop.objects.create(
        team_id=log.team_id, seq=record.seq, rule=rule, agents=names, held_at=log.now
    )
