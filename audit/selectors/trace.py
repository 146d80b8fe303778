"""On whose authority? The chain behind a message or a gated action.

A link is verified when the sender made it and the harness checked it: a reply or a citation.
Otherwise it is inferred: the newest order, correction or handoff delivered to the sender.
"""

from itertools import pairwise
from typing import NamedTuple

from django.db.models import Q

from audit.schemas import Link, TraceOutcome, TraceResult, TraceStep
from channels_core import sql
from channels_core.entry import Entry, load_entries
from channels_core.errors import NotFound
from channels_core.i18n import Joined, Sentence
from channels_core.log.history import find_chain_start, seq_at, withheld_deliveries
from channels_core.models import Delivery, LogRow
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import DIRECTIVES, Channel, Kind, MemberType, Role, Route, Status
from control.models import Activity

_MAX_STEPS = 300
_HANDOFF_LOOKBACK = 20_000  # entries back in which a plain handoff message is looked for


class Step(NamedTuple):
    entry: Entry
    link: Link  # how the step before leads to this one
    binds: bool  # whether this message had authority over its recipient

    @property
    def inferred(self) -> bool:
        return self.link in (Link.HANDOFF, Link.ORDER)

    @property
    def verified(self) -> bool:
        """Never in an imported team, since nothing in a file is proved."""
        return not self.inferred and "imported" not in self.entry.details

    def as_data(self) -> TraceStep:
        message = self.entry.as_data()
        return {**message, "link": self.link, "verified": self.verified, "binds": self.binds}


class Trace(NamedTuple):
    steps: list[Step]  # newest first
    outcome: TraceOutcome
    summary: str
    by_orders: bool = False  # whether every link on the way carried authority

    @property
    def verified(self) -> bool:
        return all(step.verified for step in self.steps)

    def as_data(self) -> TraceResult:
        steps = [step.as_data() for step in self.steps]
        return TraceResult(self.outcome, self.verified, self.by_orders, self.summary, steps)


def trace_message(roster: Roster, actor: Actor, seq: int) -> Trace:
    roster.admit(actor, Role.VIEWER)
    rows = LogRow.objects.filter(team_id=roster.team_id, seq=seq).exclude(status=Status.RECORD)
    for entry in load_entries(rows):
        return _follow_chain(roster.team_id, (entry, Link.START), entry.at)
    raise NotFound(Sentence("There is no message %(seq)s.", seq=seq))


def trace_action(roster: Roster, actor: Actor, agent: str, number: int) -> tuple[Activity, Trace]:
    roster.admit(actor, Role.VIEWER)
    action = Activity.objects.filter(team_id=roster.team_id, agent=agent, number=number).first()
    if action is None:
        raise NotFound(Sentence("No tool call %(number)s is kept for this agent.", number=number))
    cause = _infer_cause(roster.team_id, agent, seq_at(roster.team_id, action.at) + 1, action.at)
    if cause is None:
        return action, _conclude_without_root(roster.team_id, [], agent)
    return action, _follow_chain(roster.team_id, cause, action.at)


def list_last_delivered(action: Activity, limit: int = 5) -> list[Entry]:
    """On any channel, since its agent may have acted on a message that was not an order."""
    team_id, last = action.team_id, seq_at(action.team_id, action.at)
    received = LogRow.objects.filter(team_id=team_id, recipient=action.agent, seq__lte=last)
    seqs = [
        seq
        for rows in (received.filter(recipient_channel=channel) for channel in Channel)
        for seq in rows.order_by("-seq").values_list("seq", flat=True)[:50]
    ]
    delivered = Delivery.objects.filter(team_id=team_id, seq__in=seqs, delivered_at__lte=action.at)
    newest = list(delivered.order_by("-delivered_at", "-seq").values_list("seq", flat=True)[:limit])
    found = sql.fetch_entries(team_id, newest)
    return [found[seq] for seq in newest]


def _follow_chain(team_id: int, first: tuple[Entry, Link], asked_at: int) -> Trace:
    steps: list[Step] = []
    cause: tuple[Entry, Link] | None = first
    while cause and len(steps) < _MAX_STEPS:
        entry, link = cause
        steps.append(Step(entry, link, _binds(team_id, entry, asked_at)))
        if entry.sender_type != MemberType.AGENT:
            return _conclude_at_root(steps)
        if named := entry.cites or entry.reply_to:
            earlier = sql.fetch_entries(team_id, [named]).get(named)
            if earlier is None:
                summary = Sentence("It rests on message %(seq)s, now pruned.", seq=named)
                return Trace(steps, TraceOutcome.UNKNOWN, summary)
            cause = earlier, Link.CITATION if entry.cites else Link.REPLY
        else:
            cause = _infer_cause(team_id, entry.sender, entry.seq, entry.at)
    if cause:
        summary = Sentence("The chain goes on beyond %(most)s messages.", most=_MAX_STEPS)
        return Trace(steps, TraceOutcome.UNKNOWN, summary)
    return _conclude_without_root(team_id, steps, steps[-1].entry.sender)


def _binds(team_id: int, entry: Entry, at: int) -> bool:
    if entry.status != Status.ACCEPTED or entry.kind in (Kind.QUESTION, Kind.INFO):
        return False
    if withheld_deliveries(team_id).filter(seq=entry.seq).exists():
        return False
    if entry.kind == Kind.CORRECTION:
        withdrawn = Delivery.objects.filter(team_id=team_id, seq=entry.seq, withdrawn_at__lte=at)
        return not withdrawn.exists()
    return entry.route in (Route.SUPERVISE, Route.STEER) or entry.kind == Kind.HANDOFF


def _infer_cause(team_id: int, agent: str, before: int, at: int) -> tuple[Entry, Link] | None:
    received = LogRow.objects.filter(
        team_id=team_id, recipient=agent, seq__lt=before, status=Status.ACCEPTED
    ).order_by("-seq")
    sources = (
        Q(recipient_channel=Channel.UPSTREAM, kind__in=DIRECTIVES),
        Q(recipient_channel=Channel.SIDEWAYS, kind=Kind.CORRECTION),
        Q(recipient_channel=Channel.PEER, kind=Kind.HANDOFF, seq__gt=before - _HANDOFF_LOOKBACK),
    )
    candidates = [entry for each in sources for entry in load_entries(received.filter(each)[:50])]
    seqs = [entry.seq for entry in candidates]
    unread_or_void = Q(delivered_at=None) | Q(delivered_at__gt=at) | Q(withdrawn_at__lte=at)
    void = Delivery.objects.filter(unread_or_void, team_id=team_id, seq__in=seqs)
    skipped = set(void.values_list("seq", flat=True)) | _unaccepted_offers(team_id, seqs, before)
    newest = max((entry for entry in candidates if entry.seq not in skipped), default=None)
    if newest is None:
        return None
    return newest, Link.HANDOFF if newest.kind == Kind.HANDOFF else Link.ORDER


def _unaccepted_offers(team_id: int, seqs: list[int], before: int) -> set[int | None]:
    records = LogRow.objects.filter(
        team_id=team_id,
        status=Status.RECORD,
        seq__gt=max(min(seqs, default=before), before - _HANDOFF_LOOKBACK),
        seq__lt=before,
        kind__in=["handoff.offered", "handoff.accepted"],
        reply_to__in=seqs,
    )
    latest = dict(records.order_by("seq").values_list("reply_to", "kind"))
    return {seq for seq, kind in latest.items() if kind == "handoff.offered"}


def _conclude_at_root(steps: list[Step]) -> Trace:
    root = steps[-1].entry
    ends = {"sender": root.sender, "kind": Sentence(root.kind), "recipient": root.recipient}
    source = Sentence("%(sender)s's %(kind)s to %(recipient)s", **ends)
    if root.sender_type == MemberType.SYSTEM:
        text = Sentence("It starts at %(source)s: a fact, which authorises nothing.", source=source)
        return Trace(steps, TraceOutcome.NONE, text)
    if root.status != Status.ACCEPTED or (root.kind == Kind.CORRECTION and not steps[-1].binds):
        text = Sentence("It starts at %(source)s, which was refused or withdrawn.", source=source)
        return Trace(steps, TraceOutcome.NONE, text)
    summary = Sentence("It leads back to a human: %(source)s.", source=source)
    return _check_authority(steps, TraceOutcome.HUMAN, summary)


def _conclude_without_root(team_id: int, steps: list[Step], agent: str) -> Trace:
    if find_chain_start(team_id):
        summary = Sentence("No order to %(agent)s is left; older ones are pruned.", agent=agent)
        return Trace(steps, TraceOutcome.UNKNOWN, summary)
    root = steps[-1].entry if steps else None
    if root and root.route == Route.SUPERVISE and root.kind in DIRECTIVES and steps[-1].binds:
        summary = Sentence(
            "It starts at %(agent)s's own %(kind)s. No human's order stands behind that.",
            agent=agent,
            kind=Sentence(root.kind),
        )
        return _check_authority(steps, TraceOutcome.AGENT, summary)
    summary = Sentence("%(agent)s had been given no goal, order or correction.", agent=agent)
    return Trace(steps, TraceOutcome.NONE, summary)


def _check_authority(steps: list[Step], outcome: TraceOutcome, summary: str) -> Trace:
    """Reaching an order is not the same as being bound by it all the way."""
    if broken := next((step.entry for step in steps if step.entry.violation), None):
        summary = Sentence(
            "Message %(seq)s broke the rules (%(violation)s), so no authority passes through it.",
            seq=broken.seq,
            violation=broken.violation,
        )
        return Trace(steps, TraceOutcome.NONE, summary)
    parts = [summary]
    weak = next((s.entry for s in steps if not s.binds and s.link is not Link.START), None)
    if weak:
        parts.append(
            Sentence(
                "On the way it rests on %(sender)s's %(kind)s, which is not an order.",
                sender=weak.sender,
                kind=Sentence(weak.kind),
            )
        )
    among_peers = any(
        step.entry.route == Route.PEER and earlier.link is Link.CITATION
        for step, earlier in pairwise(steps)
    )
    if among_peers:
        parts.append(Sentence("A citation lends no authority between peers."))
    if any(step.inferred for step in steps):
        parts.append(Sentence("Some links are inferred."))
    return Trace(steps, outcome, Joined(" ", parts), by_orders=not (weak or among_peers))
