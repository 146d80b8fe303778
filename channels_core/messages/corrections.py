"""A correction after it is sent: notifying the supervisor, pinning and withdrawing."""

from channels_core import needs
from channels_core.entry import Entry
from channels_core.errors import Conflict, Forbidden, NotFound
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.messages.notices import send_signal
from channels_core.models import Delivery, Standing
from channels_core.teams.roster import Actor
from channels_core.vocabulary import HARNESS, Kind, Role


def on_correction_sent(log: Log, correction: Entry, *, standing: bool) -> None:
    human, agent = correction.sender, correction.recipient
    if standing:
        _pin(log, human, correction)
    what = "a standing correction" if standing else "a correction"
    _notify_supervisor(log, human, correction, f"{human} sent {agent} {what}.")


def pin_correction(log: Log, actor: Actor, seq: int) -> None:
    correction, delivery = _find(log, actor, seq)
    if delivery.withdrawn_at:
        raise Conflict(Sentence("Correction %(seq)s was withdrawn. Send a new one.", seq=seq))
    if not Standing.objects.filter(team_id=log.team_id, seq=seq).exists():
        _pin(log, actor.name, correction)
        _notify_agents_and_supervisor(
            log, actor.name, correction, "pinned", "It stands until it is withdrawn."
        )


def withdraw_correction(log: Log, actor: Actor, seq: int) -> None:
    correction, delivery = _find(log, actor, seq)
    if delivery.withdrawn_at:
        return
    Delivery.objects.filter(team_id=log.team_id, seq=seq).update(withdrawn_at=log.now)
    Standing.objects.filter(team_id=log.team_id, seq=seq).delete()
    needs.close_needs(log, [seq], needs.OVERDUE)
    log.record("correction.withdrawn", actor.name, correction.recipient, ref=seq)
    _notify_agents_and_supervisor(log, actor.name, correction, "withdrew", "It no longer applies.")
    log.roster_changed()


def copy_standing(log: Log, former: str, successor: str) -> None:
    """Bind the agent who takes over work by the corrections that bind its former holder."""
    known = {entry.seq for entry in log.roster.standing.get(successor, ())}
    copies = [entry for entry in log.roster.standing.get(former, ()) if entry.seq not in known]
    for correction in copies:
        Standing.objects.create(team_id=log.team_id, agent=successor, seq=correction.seq)
        log.record("correction.copied", HARNESS, successor, ref=correction.seq)
        notice = f"With {former}'s work you took over standing correction {correction.seq}."
        send_signal(log, successor, notice, cites=correction.seq, data={"inherited": True})
    if copies:
        log.roster_changed()


def _bound_by(log: Log, correction: Entry) -> list[str]:
    """Its recipient and those who have a copy, as far as they are still in the team."""
    successors = [agent for agent, pinned in log.roster.standing.items() if correction in pinned]
    agents = dict.fromkeys([correction.recipient, *successors])
    return [agent for agent in agents if agent in log.roster.spec.members]


def _find(log: Log, actor: Actor, seq: int) -> tuple[Entry, Delivery]:
    log.roster.admit(actor, Role.OPERATOR)
    entry = log.get(seq)
    if entry is None or entry.kind != Kind.CORRECTION or not entry.deliverable:
        raise NotFound(Sentence("There is no correction %(seq)s.", seq=seq))
    agent = next(iter(_bound_by(log, entry)), entry.recipient)
    log.roster.member(agent)
    if not log.roster.graph.may_steer(actor.name, agent):
        raise Forbidden(
            Sentence(
                "%(member)s is not among the collaborators of %(agent)s.",
                member=actor.name,
                agent=agent,
            )
        )
    log.flush()
    return entry, Delivery.objects.get(team_id=log.team_id, seq=seq)


def _pin(log: Log, human: str, correction: Entry) -> None:
    Standing.objects.create(team_id=log.team_id, agent=correction.recipient, seq=correction.seq)
    log.record("correction.pinned", human, correction.recipient, ref=correction.seq)
    log.roster_changed()


def _notify_agents_and_supervisor(
    log: Log, human: str, correction: Entry, verb: str, effect: str
) -> None:
    # On the alert channel, because nothing generated may appear sideways.
    notice = f"{human} {verb} correction {correction.seq} to {correction.recipient}. {effect}"
    for agent in _bound_by(log, correction):
        send_signal(log, agent, notice, cites=correction.seq)
    if correction.recipient in log.roster.spec.members:
        _notify_supervisor(log, human, correction, notice)


def _notify_supervisor(log: Log, human: str, correction: Entry, notice: str) -> None:
    supervisor = log.roster.graph.supervisor(correction.recipient)
    if supervisor and supervisor != human:
        send_signal(log, supervisor, notice, cites=correction.seq)
