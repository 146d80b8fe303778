"""What a changed team would have made of past traffic, beside what today's team makes of it."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import Field

from audit.violations.cases import Times
from channels_core import rules, sql
from channels_core.entry import Entry
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.spec import TeamSpec
from channels_core.vocabulary import HARNESS, Kind, Role, Status

MOST_CHANGES = 50
NO_MEMBER = "no_member"

# One row for each distinct `rules.Attempt`, in the order of its fields.
_ATTEMPTS = """
SELECT sent.sender, sent.recipient, sent.kind, sent.violation = 'claimed_identity',
    CASE WHEN sent.reply_to IS NOT NULL THEN (
        SELECT route FROM log WHERE team_id = sent.team_id AND seq = sent.reply_to
        AND (sender = sent.recipient OR route = 'signal')
    ) END, COUNT(*), MAX(sent.seq)
FROM log sent
WHERE sent.team_id = %s AND sent.seq > %s AND sent.seq <= %s
    AND sent.status <> 'record' AND sent.sender <> %s
GROUP BY 1, 2, 3, 4, 5
"""


class Reach(Times):
    most: int = Field(100_000, ge=1, le=1_000_000, description="The newest entries of the range.")


class Effect(StrEnum):
    REFUSED = "refused"  # delivered today
    LET_THROUGH = "let_through"  # refused, or stripped of authority, today
    OBSERVED = "observed"  # it would be delivered without authority
    REROUTED = "rerouted"  # delivered either way, on another route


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


@dataclass
class Replay:
    messages: int = 0
    first_at: int | None = None
    last_at: int | None = None
    left_out: int = 0  # older entries of the range, beyond `most`
    effects: dict[str, int] = field(default_factory=dict)  # messages, by effect
    changes: list[Change] = field(default_factory=list)  # the largest, with some of each effect
    more_changes: int = 0
    examples: dict[int, Entry] = field(default_factory=dict)

    def as_data(self) -> dict[str, Any]:
        changes = [
            asdict(change)
            | {"today": change.today._asdict(), "proposed": change.proposed._asdict()}
            | {"example": self.examples[change.example].as_data()}
            for change in self.changes
        ]
        data = {name: value for name, value in vars(self).items() if name != "examples"}
        return data | {"changes": changes}


def replay(roster: Roster, actor: Actor, proposed: TeamSpec, reach: Reach | None = None) -> Replay:
    """Changes nothing."""
    roster.admit(actor, Role.VIEWER)
    team_id, graph, reach = roster.team_id, Graph(proposed), reach or Reach()
    start, through = reach.seqs(team_id)
    after = max(start, through - reach.most)
    result = Replay(left_out=after - start)
    effects: Counter[str] = Counter(dict.fromkeys(map(str, Effect), 0))
    changes: dict[tuple[Any, ...], Change] = {}
    for sender, recipient, kind, claims, replied_on, messages, newest in sql.run(
        _ATTEMPTS, team_id, after, through, HARNESS
    ):
        result.messages += messages
        attempt = rules.Attempt(sender, recipient, Kind(kind), bool(claims), replied_on)
        outcomes = _outcome(roster.graph, attempt), _outcome(graph, attempt)
        if effect := _effect(*outcomes):
            effects[effect] += messages
            key = (effect, sender, recipient, kind, *outcomes)
            change = changes.setdefault(key, Change(*key))
            change.messages += messages
            change.example = max(change.example, newest)

    largest = _largest(list(changes.values()))
    found = sql.fetch_entries(team_id, {after + 1, through, *(each.example for each in largest)})
    result.changes = [change for change in largest if change.example in found]
    result.effects, result.examples = dict(effects), found
    result.more_changes = len(changes) - len(result.changes)
    if result.messages and {after + 1, through} <= found.keys():
        result.first_at, result.last_at = found[after + 1].at, found[through].at
    return result


def _outcome(graph: Graph, attempt: rules.Attempt) -> Outcome:
    if attempt.sender not in graph.types or attempt.recipient not in graph.types:
        return Outcome(Status.REFUSED, None, NO_MEMBER)
    ruling = rules.decide(graph, attempt)
    return Outcome(ruling.status, ruling.route, ruling.violation)


def _effect(today: Outcome, proposed: Outcome) -> Effect | None:
    if today.status == proposed.status:
        moved = today.status != Status.REFUSED and today.route != proposed.route
        return Effect.REROUTED if moved else None
    if proposed.status == Status.REFUSED:
        return Effect.REFUSED
    return Effect.OBSERVED if proposed.status == Status.FLAGGED else Effect.LET_THROUGH


def _largest(changes: list[Change]) -> list[Change]:
    """A flood of one effect must not hide the few of another."""
    changes.sort(key=lambda change: (-change.messages, -change.example))
    groups = [[change for change in changes if change.effect is effect] for effect in Effect]
    share = MOST_CHANGES // max(sum(map(bool, groups)), 1)
    return [change for group in groups for change in group[:share]]
