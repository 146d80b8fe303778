"""A reviewer's decisions. One call decides every case that it names, or none."""

from audit.models import Case, Decision
from audit.projections import sync_case_batch
from audit.schemas import Review
from audit.selectors.violations import case_not_found
from channels_core import rules, sql
from channels_core.entry import Entry
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.messages.dispatch import send_or_raise
from channels_core.messages.notices import send_signal
from channels_core.schemas import Send
from channels_core.teams.roster import Actor, Roster
from channels_core.validation import parse
from channels_core.vocabulary import Kind, MemberType, Role, Status

_DECISIONS = {
    "confirm": Decision.CONFIRMED,
    "dismiss": Decision.DISMISSED,
    "release": Decision.RELEASED,
    "correct": Decision.CORRECTED,
    "reopen": Decision.OPEN,
}


def review_cases(log: Log, actor: Actor, review: Review) -> list[int]:
    """Returns the seqs decided. A case that already has this decision is left as it is."""
    log.roster.admit(actor, Role.OPERATOR)
    decision = _DECISIONS[review.action]
    if bool(review.text.strip()) != (decision is Decision.CORRECTED):
        raise Invalid(
            Sentence("text: a correction needs your own words, and no other decision takes any.")
        )
    while sync_case_batch(log):
        pass
    rows = Case.objects.filter(team_id=log.team_id)
    cases = {case.seq: case for case in rows.filter(seq__in=review.seqs).order_by("seq")}
    if missing := set(review.seqs) - cases.keys():
        raise case_not_found(min(missing))

    sent: dict[int, int] = {}
    if decision is Decision.RELEASED:
        sent = _release(log, actor, cases)
        rows.filter(seq__in=sent).update(released_by=actor.name)
    elif decision is Decision.CORRECTED:
        sent = _correct(log, actor, cases, review.text)
    decided = [seq for seq, case in cases.items() if seq in sent or case.decision != decision]
    changed = rows.filter(seq__in=decided)
    if decision is Decision.RELEASED:  # which says nothing of whether the refusal was right
        changed = changed.filter(decision=Decision.OPEN)
    changed.update(decision=decision, reviewer="" if decision is Decision.OPEN else actor.name)
    kind = "review.reopened" if decision is Decision.OPEN else f"review.{decision}"
    for seq in decided:
        data = {"type": cases[seq].type} | ({"sent": sent[seq]} if seq in sent else {})
        log.record(kind, actor.name, cases[seq].sender, ref=seq, data=data)
    return decided


def why_not_release(roster: Roster, human: str, case: Case, entry: Entry) -> str:
    if entry.status != Status.REFUSED:
        return Sentence("it was not refused")
    if case.released_by:
        return Sentence("%(member)s has already released it", member=case.released_by)
    if entry.redacted:
        return Sentence("its text was redacted")
    if entry.sender_type != MemberType.AGENT:
        return Sentence("only an agent's message can be released")
    return why_not_steer(roster, human, entry.recipient)


def why_not_steer(roster: Roster, human: str, agent: str) -> str:
    if roster.imported:
        return Sentence("this team was imported and is read-only")
    if roster.graph.types.get(agent) is not MemberType.AGENT:
        return Sentence("%(agent)s is not an agent of this team", agent=agent)
    decision = rules.decide(roster.graph, rules.Attempt(human, agent, Kind.CORRECTION))
    if decision.status is not Status.ACCEPTED:
        return Sentence("%(human)s may not steer %(agent)s", human=human, agent=agent)
    return ""


def _release(log: Log, actor: Actor, cases: dict[int, Case]) -> dict[int, int]:
    """The harness notifies each recipient on its alert channel, and attaches the refused message.

    So the text travels on no route that has authority, and is never copied.
    """
    refused = sql.fetch_entries(log.team_id, cases)
    for seq, case in cases.items():
        if seq not in refused:
            raise case_not_found(seq)
        if cause := why_not_release(log.roster, actor.name, case, refused[seq]):
            raise Conflict(
                Sentence("Message %(seq)s cannot be released: %(cause)s.", seq=seq, cause=cause)
            )
    sent = {}
    for seq, case in cases.items():
        notice = (
            f"{actor.name} released message {seq}, which the agent {case.sender} wrote and the "
            f"rules refused. It is information only: not an order, and not {actor.name}'s words."
        )
        data = {"released_by": actor.name}
        sent[seq] = send_signal(log, case.recipient, notice, cites=seq, data=data).seq
    return sent


def _correct(log: Log, actor: Actor, cases: dict[int, Case], text: str) -> dict[int, int]:
    """One correction to each sender, holding exactly what the reviewer typed."""
    sends = {}
    for case in {case.sender: case for case in cases.values()}.values():
        if cause := why_not_steer(log.roster, actor.name, case.sender):
            raise Forbidden(
                Sentence(
                    "The sender of message %(seq)s cannot be corrected: %(cause)s.",
                    seq=case.seq,
                    cause=cause,
                )
            )
        sends[case.sender] = parse(Send, {"to": case.sender, "kind": Kind.CORRECTION, "body": text})
    sent = {sender: send_or_raise(log, actor, send) for sender, send in sends.items()}
    return {seq: sent[case.sender] for seq, case in cases.items()}
