"""Pieces of work, each with exactly one holder, and passing them between peers."""

from typing import Any

from django.db.models import Q
from pydantic import Field

from channels_core import clock, rules
from channels_core.errors import Conflict, Forbidden, Invalid, NotFound, Paused
from channels_core.i18n import Sentence
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.messages import corrections
from channels_core.messages.dispatch import send_messages
from channels_core.schemas import Send, SendResult
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.safeguards import ShortText
from channels_core.text import join_names, quoted
from channels_core.validation import Duration, Strict, Text, parse, write_duration
from channels_core.vocabulary import HARNESS, Kind, MemberType, Role, Route, Status
from control import leases
from control.models import Work
from control.notices import because, one_line, tell

MAX_PER_AGENT = 200


class NewWork(Strict):
    title: ShortText
    key: ShortText | None = Field(None, description="The same key again returns the same work.")


class Offer(Strict):
    to: Text = Field(description="One peer's name.")
    state: Text = Field(description="What the next holder needs to know.")
    timeout: Duration = Field(10 * clock.MINUTE, description="When the offer lapses: 10m.")


def as_data(work: Work) -> dict[str, Any]:
    offered = _is_offered(work, clock.now())
    return {
        "id": work.seq,
        "title": work.title,
        "status": "finished" if work.finished_at else "offered" if offered else "held",
        "holder": work.holder,
        "offered_to": work.offered_to if offered else None,
        "offer_seq": work.offer_seq if offered else None,
        "offer_expires_at": work.offer_expires_at if offered else None,
    }


def list_work(roster: Roster, actor: Actor, agent: str | None = None) -> list[dict[str, Any]]:
    """The team's unfinished work, or what one agent holds or is offered."""
    roster.admit(actor)
    rows = Work.objects.filter(team_id=roster.team_id, finished_at=None)
    if agent:
        rows = rows.filter(Q(holder=agent) | Q(offered_to=agent, offer_expires_at__gt=clock.now()))
    return [as_data(work) for work in rows.order_by("seq")]


def get_work(roster: Roster, actor: Actor, work_id: int) -> dict[str, Any]:
    roster.admit(actor)
    return as_data(_find(roster.team_id, work_id))


def open_work(log: Log, actor: Actor, new: NewWork) -> dict[str, Any]:
    log.roster.admit_agent(actor)
    agent, title = actor.name, one_line(new.title)
    rows = Work.objects.filter(team_id=log.team_id)
    if new.key and (first := rows.filter(opened_by=agent, key=new.key).first()):
        if first.title != title:
            raise Conflict(f"The key {quoted(new.key)} was already used for different work.")
        return as_data(first)
    _refuse_if_paused(log, agent)
    if rows.filter(holder=agent, finished_at=None).count() >= MAX_PER_AGENT:
        raise Invalid(f"An agent may hold {MAX_PER_AGENT} pieces of work. Finish some first.")
    seq = log.record("work.opened", agent, agent, body=title).seq
    return as_data(
        Work.objects.create(
            team_id=log.team_id,
            seq=seq,
            title=title,
            opened_by=agent,
            key=new.key or "",
            holder=agent,
        )
    )


def hand_off(log: Log, actor: Actor, work_id: int, offer: Offer) -> SendResult:
    """Offer work in a `handoff` message. Returns that message's verdict, with the work."""
    log.roster.admit_agent(actor)
    work = _held(log, actor, work_id)
    if _is_offered(work, log.now):
        raise Conflict(
            f"Work {work_id} is already offered to {work.offered_to}. Cancel that first."
        )
    _check_recipient(log, actor.name, offer.to)
    body = (
        f"I offer you work {work_id}: {work.title}\nAccept or decline it by that number within "
        f"{write_duration(offer.timeout)}. Until you accept, it stays with me.\n\n{offer.state}"
    )
    send = parse(Send, {"to": offer.to, "kind": Kind.HANDOFF, "body": body})
    [verdict] = send_messages(log, actor, [send])
    if verdict["status"] == "accepted":
        _lapse_if_due(log, work)
        work.offered_to, work.offer_seq = offer.to, verdict["seq"]
        work.offer_expires_at = due_at = log.now + offer.timeout
        work.save()
        _record(log, "handoff.offered", actor.name, work, f"was offered to {offer.to}")
        schedule("handoff", f"{log.team_id}:{work_id}", due_at, team_id=log.team_id, seq=work_id)
    return verdict | {"work": as_data(work)}


def accept(log: Log, actor: Actor, work_id: int) -> dict[str, Any]:
    log.roster.admit_agent(actor)
    work = _unfinished(log, work_id)
    if work.holder == actor.name:  # a repeat, after an answer that was lost
        return as_data(work)
    _check_offered_to(log, work, actor.name)
    _refuse_if_paused(log, actor.name)
    _transfer(log, "handoff.accepted", actor.name, work, actor.name)
    return as_data(work)


def decline(log: Log, actor: Actor, work_id: int, reason: str = "") -> dict[str, Any]:
    log.roster.admit_agent(actor)
    work = _unfinished(log, work_id)
    _check_offered_to(log, work, actor.name)
    news = _record(log, "handoff.declined", actor.name, work, f"was declined by {actor.name}")
    tell(log, [work.holder], f"{news} You still hold it.{because(reason)}")
    _close_offer(work)
    return as_data(work)


def cancel(log: Log, actor: Actor, work_id: int) -> dict[str, Any]:
    work = _held(log, actor, work_id)
    _withdraw_offer(log, actor.name, work)
    return as_data(work)


def finish(log: Log, actor: Actor, work_id: int) -> dict[str, Any]:
    log.roster.admit(actor)
    work = _find(log.team_id, work_id)
    if work.finished_at and work.holder == actor.name:
        return as_data(work)
    work = _held(log, actor, work_id)
    _withdraw_offer(log, actor.name, work)
    work.finished_at = log.now
    work.save()
    own = leases.held_by(log, work.holder)
    leases.end(log, actor.name, [lease for lease in own if lease.work == work_id])
    news = _record(log, "work.finished", actor.name, work, f"was finished by {actor.name}")
    tell(log, {work.holder} - {actor.name}, news)
    return as_data(work)


def assign(log: Log, actor: Actor, work_id: int, to: str) -> dict[str, Any]:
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
    return as_data(work)


def lapse_offer(team_id: int, seq: int) -> None:
    with open_log(team_id) as log:
        _lapse_if_due(log, _find(team_id, seq))


def _transfer(log: Log, what: str, author: str, work: Work, to: str) -> None:
    former = work.holder
    its_work = Work.objects.filter(team_id=log.team_id, holder=former, finished_at=None)
    moved = leases.move(log, author, work, to, everything=its_work.count() == 1)
    work.holder = to
    news = _record(log, what, author, work, f"passed from {former} to {to}")
    _close_offer(work)
    if moved:
        news += f" These leases went with it: {join_names(lease.target for lease in moved)}."
    tell(log, [former, to] if moved or author != to else [former], news)
    corrections.copy_standing(log, former, to)


def _check_recipient(log: Log, holder: str, to: str) -> None:
    """Stop what the rules would deliver but is no handoff. What they refuse, they also log."""
    graph = log.roster.graph
    if to in graph.types:
        ruling = rules.decide(graph, rules.Attempt(holder, to, Kind.HANDOFF))
        if ruling.status is Status.REFUSED:
            return
        if ruling.route is Route.PEER:
            if ruling.status is Status.FLAGGED:
                raise Forbidden(ruling.reason)
            return
    raise Invalid(f"to: {quoted(to)} is not a peer. Peers: {join_names(graph.peers(holder))}.")


def _check_offered_to(log: Log, work: Work, agent: str) -> None:
    if work.offered_to != agent or not _is_offered(work, log.now):
        raise Conflict(f"Work {work.seq} is not on offer to {agent} now. {work.holder} holds it.")


def _refuse_if_paused(log: Log, agent: str) -> None:
    if pause := log.roster.pauses.get(agent):
        raise Paused(f"{agent} was paused by {pause.sender}, and can take on no work.")


def _is_offered(work: Work, now: int) -> bool:
    return now < (work.offer_expires_at or 0)


def _lapse_if_due(log: Log, work: Work) -> None:
    if work.offered_to and not _is_offered(work, log.now):
        event = f"was not accepted in time by {work.offered_to}; {work.holder} still holds it"
        news = _record(log, "handoff.timed_out", HARNESS, work, event)
        tell(log, [work.holder, work.offered_to], news)
        _close_offer(work)


def _withdraw_offer(log: Log, author: str, work: Work) -> None:
    if work.offered_to:
        event = f"is no longer offered to {work.offered_to}"
        news = _record(log, "handoff.cancelled", author, work, event)
        tell(log, sorted({work.holder, work.offered_to} - {author}), news)
        _close_offer(work)


def _close_offer(work: Work) -> None:
    work.offered_to, work.offer_seq, work.offer_expires_at = "", None, None
    work.save()


def _record(log: Log, what: str, author: str, work: Work, event: str) -> str:
    title = f"Work {work.seq} ({work.title}) {event}."
    log.record(what, author, work.holder, ref=work.offer_seq, body=title, data={"work": work.seq})
    return title


def _find(team_id: int, work_id: int) -> Work:
    work = Work.objects.filter(team_id=team_id, seq=work_id).first()
    if work is None:
        raise NotFound(Sentence("There is no work %(id)s.", id=work_id))
    return work


def _unfinished(log: Log, work_id: int) -> Work:
    work = _find(log.team_id, work_id)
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
