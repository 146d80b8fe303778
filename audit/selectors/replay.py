"""What a changed team would have made of past traffic, beside what today's team makes of it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Case, Count, Max, OuterRef, Q, Subquery, When
from pydantic import Field

from audit.schemas import Effect, ReplayChange, ReplayResult, TimeRange
from audit.selectors.violations import find_seq_range
from audit.sql import SeqRange
from channels_core import rules, sql
from channels_core.entry import Entry
from channels_core.models import LogRow
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.spec import TeamSpec
from channels_core.vocabulary import HARNESS, Kind, Role, Route, Status, Violation

_MAX_CHANGES = 50


class ReplayWindow(TimeRange):
    most: int = Field(100_000, ge=1, le=1_000_000, description="The newest entries of the range.")

    def seqs(self, team_id: int) -> SeqRange:
        return find_seq_range(team_id, self)


class Outcome(NamedTuple):
    status: str
    route: str | None
    violation: str | None


@dataclass
class Change:
    effect: Effect
    sender: str
    recipient: str
    kind: str
    today: Outcome
    proposed: Outcome
    messages: int = 0
    example: int = 0  # the newest one's seq

    def as_data(self, example: Entry) -> ReplayChange:
        group = self.effect, self.sender, self.recipient, self.kind
        today, proposed = self.today._asdict(), self.proposed._asdict()
        return ReplayChange(*group, today, proposed, self.messages, example.as_data())


@dataclass
class Replay:
    """Pilot checks store this as JSON, so its fields, and those of `Change`, must stay."""

    messages: int = 0
    first_at: int | None = None
    last_at: int | None = None
    left_out: int = 0  # older entries of the range, beyond `most`
    effects: dict[str, int] = field(default_factory=dict)  # messages, by effect
    changes: list[Change] = field(default_factory=list)  # the largest, with some of each effect
    more_changes: int = 0
    examples: dict[int, Entry] = field(default_factory=dict)

    def as_data(self) -> ReplayResult:
        totals = self.messages, self.first_at, self.last_at, self.left_out, self.effects
        changes = [change.as_data(self.examples[change.example]) for change in self.changes]
        return ReplayResult(*totals, changes, self.more_changes)


def replay_rules(
    roster: Roster, actor: Actor, proposed: TeamSpec, window: ReplayWindow | None = None
) -> Replay:
    roster.admit(actor, Role.VIEWER)
    team_id, graph, window = roster.team_id, Graph(proposed), window or ReplayWindow()
    start, through = window.seqs(team_id)
    after = max(start, through - window.most)
    result = Replay(left_out=after - start)
    effects: Counter[str] = Counter(dict.fromkeys(map(str, Effect), 0))
    changes: dict[tuple[object, ...], Change] = {}
    for attempt, messages, newest in _count_attempts(team_id, after, through):
        result.messages += messages
        outcomes = _outcome(roster.graph, attempt), _outcome(graph, attempt)
        if effect := _effect(*outcomes):
            effects[effect] += messages
            key = (effect, attempt.sender, attempt.recipient, str(attempt.kind), *outcomes)
            change = changes.setdefault(key, Change(*key))
            change.messages += messages
            change.example = max(change.example, newest)

    largest = _largest_changes(list(changes.values()))
    found = sql.fetch_entries(team_id, {after + 1, through, *(each.example for each in largest)})
    result.changes = [change for change in largest if change.example in found]
    result.effects, result.examples = dict(effects), found
    result.more_changes = len(changes) - len(result.changes)
    if result.messages and {after + 1, through} <= found.keys():
        result.first_at, result.last_at = found[after + 1].at, found[through].at
    return result


def _count_attempts(team_id: int, after: int, through: int) -> list[tuple[rules.Attempt, int, int]]:
    """Each distinct attempt, with its number of messages and their newest seq."""
    log = LogRow.objects.filter(team_id=team_id)
    asked = Q(sender=OuterRef("recipient")) | Q(route=Route.SIGNAL)
    route = Subquery(log.filter(asked, seq=OuterRef("reply_to")).values("route"))
    sent = log.filter(~Q(status=Status.RECORD), ~Q(sender=HARNESS), seq__range=(after + 1, through))
    groups = sent.annotate(
        claims=Q(violation=Violation.CLAIMED_IDENTITY),
        replied_on=Case(When(reply_to__isnull=False, then=route)),
    ).values_list("sender", "recipient", "kind", "claims", "replied_on")
    counted = groups.annotate(messages=Count("*"), newest=Max("seq"))
    return [
        (rules.Attempt(sender, recipient, Kind(kind), claims, replied_on), messages, newest)
        for sender, recipient, kind, claims, replied_on, messages, newest in counted
    ]


def _outcome(graph: Graph, attempt: rules.Attempt) -> Outcome:
    if attempt.sender not in graph.types or attempt.recipient not in graph.types:
        return Outcome(Status.REFUSED, None, "no_member")
    decision = rules.decide(graph, attempt)
    return Outcome(decision.status, decision.route, decision.violation)


def _effect(today: Outcome, proposed: Outcome) -> Effect | None:
    if today.status == proposed.status:
        moved = today.status != Status.REFUSED and today.route != proposed.route
        return Effect.REROUTED if moved else None
    if proposed.status == Status.REFUSED:
        return Effect.REFUSED
    return Effect.OBSERVED if proposed.status == Status.FLAGGED else Effect.LET_THROUGH


def _largest_changes(changes: list[Change]) -> list[Change]:
    """A flood of one effect must not hide the few of another."""
    changes.sort(key=lambda change: (-change.messages, -change.example))
    groups = [[change for change in changes if change.effect is effect] for effect in Effect]
    share = _MAX_CHANGES // max(sum(map(bool, groups)), 1)
    return [change for group in groups for change in group[:share]]
