"""Pieces of work, each with exactly one holder, and passing them between peers."""

from typing import cast

from channels_core import rules
from channels_core.errors import Conflict, Forbidden, Invalid, Paused
from channels_core.i18n import Sentence
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.messages import corrections
from channels_core.messages.dispatch import send_messages
from channels_core.messages.notices import notify_members, reason_suffix
from channels_core.schemas import Send
from channels_core.teams.roster import Actor
from channels_core.text import join_names, one_line, quoted
from channels_core.validation import parse, write_duration
from channels_core.vocabulary import HARNESS, Kind, MemberType, Role, Route, Status
from control.models import Work
from control.schemas import NewWork, Offer, OfferResult, WorkItem
from control.selectors import describe_work, find_work, is_offered
from control.services import leases

MAX_PER_AGENT = 200


def open_work(log: Log, actor: Actor, new: NewWork) -> WorkItem:
    log.roster.admit_agent(actor)
    agent, title = actor.name, one_line(new.title)
    rows = Work.objects.filter(team_id=log.team_id)
    if new.key and (first := rows.filter(opened_by=agent, key=new.key).first()):
        if first.title != title:
            raise Conflict(f"The key {quoted(new.key)} was already used for different work.")
        return describe_work(first)
    _refuse_if_paused(log, agent)
    if rows.filter(holder=agent, finished_at=None).count() >= MAX_PER_AGENT:
        raise Invalid(f"An agent may hold {MAX_PER_AGENT} pieces of work. Finish some first.")
    seq = log.record("work.opened", agent, agent, body=title).seq
    return describe_work(
        Work.objects.create(
            team_id=log.team_id,
            seq=seq,
            title=title,
            opened_by=agent,
            key=new.key or "",
            holder=agent,
        )
    )


def offer_work(log: Log, actor: Actor, work_id: int, offer: Offer) -> OfferResult:
    """Offer work in a `handoff` message. Returns that message's result, with the work."""
    log.roster.admit_agent(actor)
    work = _held(log, actor, work_id)
    if is_offered(work, log.now):
        raise Conflict(
            f"Work {work_id} is already offered to {work.offered_to}. Cancel that first."
        )
    _check_recipient(log, actor.name, offer.to)
    body = (
        f"I offer you work {work_id}: {work.title}\nAccept or decline it by that number within "
        f"{write_duration(offer.timeout)}. Until you accept, it stays with me.\n\n{offer.state}"
    )
    send = parse(Send, {"to": offer.to, "kind": Kind.HANDOFF, "body": body})
    [result] = send_messages(log, actor, [send])
    if result["status"] == "accepted":
        _expire_if_due(log, work)
        work.offered_to, work.offer_seq = offer.to, result["seq"]
        work.offer_expires_at = due_at = log.now + offer.timeout
        work.save()
        _record(log, "handoff.offered", actor.name, work, f"was offered to {offer.to}")
        schedule("handoff", f"{log.team_id}:{work_id}", due_at, team_id=log.team_id, seq=work_id)
    return cast(OfferResult, {**result, "work": describe_work(work)})  # one peer is no group


def accept_work(log: Log, actor: Actor, work_id: int) -> WorkItem:
    log.roster.admit_agent(actor)
    work = _unfinished(log, work_id)
    if work.holder == actor.name:  # a repeat, after a response that was lost
        return describe_work(work)
    _check_offered_to(log, work, actor.name)
    _refuse_if_paused(log, actor.name)
    _transfer(log, "handoff.accepted", actor.name, work, actor.name)
    return describe_work(work)


def decline_work(log: Log, actor: Actor, work_id: int, reason: str = "") -> WorkItem:
    log.roster.admit_agent(actor)
    work = _unfinished(log, work_id)
    _check_offered_to(log, work, actor.name)
    notice = _record(log, "handoff.declined", actor.name, work, f"was declined by {actor.name}")
    notify_members(log, [work.holder], f"{notice} You still hold it.{reason_suffix(reason)}")
    _close_offer(work)
    return describe_work(work)


def cancel_offer(log: Log, actor: Actor, work_id: int) -> WorkItem:
    work = _held(log, actor, work_id)
    _withdraw_offer(log, actor.name, work)
    return describe_work(work)


def finish_work(log: Log, actor: Actor, work_id: int) -> WorkItem:
    log.roster.admit(actor)
    work = find_work(log.team_id, work_id)
    if work.finished_at and work.holder == actor.name:
        return describe_work(work)
    work = _held(log, actor, work_id)
    _withdraw_offer(log, actor.name, work)
    work.finished_at = log.now
    work.save()
    own = leases.held_by(log, work.holder)
    leases.end_leases(log, actor.name, [lease for lease in own if lease.work == work_id])
    notice = _record(log, "work.finished", actor.name, work, f"was finished by {actor.name}")
    notify_members(log, {work.holder} - {actor.name}, notice)
    return describe_work(work)


def assign_work(log: Log, actor: Actor, work_id: int, to: str) -> WorkItem:
    """An operator moves work, for when its holder cannot."""
    log.roster.admit(actor, Role.OPERATOR)
    work = _unfinished(log, work_id)
    if to not in log.roster.graph.agents:
        raise Invalid(
            Sentence(
                "to: %(to)s is no agent. Agents: %(agents)s.",
                to=quoted(to),
                agents=join_names(log.roster.graph.agents),
            )
        )
    if to != work.holder:
        _withdraw_offer(log, actor.name, work)
        _transfer(log, "work.assigned", actor.name, work, to)
    return describe_work(work)


def expire_offer(team_id: int, seq: int) -> None:
    with open_log(team_id) as log:
        _expire_if_due(log, find_work(team_id, seq))


def _transfer(log: Log, what: str, author: str, work: Work, to: str) -> None:
    former = work.holder
    its_work = Work.objects.filter(team_id=log.team_id, holder=former, finished_at=None)
    moved = leases.move_leases(log, author, work, to, everything=its_work.count() == 1)
    work.holder = to
    notice = _record(log, what, author, work, f"passed from {former} to {to}")
    _close_offer(work)
    if moved:
        notice += f" These leases went with it: {join_names(lease.target for lease in moved)}."
    notify_members(log, [former, to] if moved or author != to else [former], notice)
    corrections.copy_standing(log, former, to)


def _check_recipient(log: Log, holder: str, to: str) -> None:
    """Stop what the rules would deliver but is no handoff. What they refuse, they also log."""
    graph = log.roster.graph
    if to in graph.types:
        decision = rules.decide(graph, rules.Attempt(holder, to, Kind.HANDOFF))
        if decision.status is Status.REFUSED:
            return
        if decision.route is Route.PEER:
            if decision.status is Status.FLAGGED:
                raise Forbidden(decision.reason)
            return
    raise Invalid(f"to: {quoted(to)} is not a peer. Peers: {join_names(graph.peers(holder))}.")


def _check_offered_to(log: Log, work: Work, agent: str) -> None:
    if work.offered_to != agent or not is_offered(work, log.now):
        raise Conflict(f"Work {work.seq} is not on offer to {agent} now. {work.holder} holds it.")


def _refuse_if_paused(log: Log, agent: str) -> None:
    if pause := log.roster.pauses.get(agent):
        raise Paused(f"{agent} was paused by {pause.sender}, and can take on no work.")


def _expire_if_due(log: Log, work: Work) -> None:
    if work.offered_to and not is_offered(work, log.now):
        event = f"was not accepted in time by {work.offered_to}; {work.holder} still holds it"
        notice = _record(log, "handoff.timed_out", HARNESS, work, event)
        notify_members(log, [work.holder, work.offered_to], notice)
        _close_offer(work)


def _withdraw_offer(log: Log, author: str, work: Work) -> None:
    if work.offered_to:
        event = f"is no longer offered to {work.offered_to}"
        notice = _record(log, "handoff.cancelled", author, work, event)
        notify_members(log, sorted({work.holder, work.offered_to} - {author}), notice)
        _close_offer(work)


def _close_offer(work: Work) -> None:
    work.offered_to, work.offer_seq, work.offer_expires_at = "", None, None
    work.save()


def _record(log: Log, what: str, author: str, work: Work, event: str) -> str:
    title = f"Work {work.seq} ({work.title}) {event}."
    log.record(what, author, work.holder, ref=work.offer_seq, body=title, data={"work": work.seq})
    return title


def _unfinished(log: Log, work_id: int) -> Work:
    work = find_work(log.team_id, work_id)
    if work.finished_at:
        raise Conflict(Sentence("Work %(id)s is finished.", id=work_id))
    return work


def _held(log: Log, actor: Actor, work_id: int) -> Work:
    """Work that the actor may dispose of, as its holder or as an operator."""
    is_agent = log.roster.admit(actor).type is MemberType.AGENT
    if not is_agent:
        log.roster.admit(actor, Role.OPERATOR)
    work = _unfinished(log, work_id)
    if is_agent and work.holder != actor.name:
        raise Forbidden(f"Work {work_id} is held by {work.holder}, not {actor.name}.")
    return work
