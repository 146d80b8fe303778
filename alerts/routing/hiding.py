"""Whether a silence or an inhibition hides an alert."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from alerts import waits
from alerts.models import Group
from alerts.routing.config import Inhibition
from alerts.routing.facts import Facts
from alerts.routing.matcher import could_match, matches
from alerts.routing.policy import Policy
from channels_core import sql

_MOST_CAUSES = 2000
_MOST_CHECKED = 5000
_FACTS = (
    'SELECT g.type, g.severity, g.sender, g.source, g.branch, g."commit", a.title, a.path, '
    "a.labels FROM alert_group g JOIN alert a ON a.group_id = g.id AND a.resolved_at IS NULL "
)


class Hidden(NamedTuple):
    wait: str
    until: int | None


def _facts(condition: str, *values: object) -> Iterator[Facts]:
    for *shared, labels in sql.run(_FACTS + condition, *values):
        yield Facts._make((*shared, orjson.loads(labels)))


def shared_facts(group: Group) -> Facts:
    return Facts(group.type, group.severity, group.sender, group.source, group.branch, group.commit)


def firing_facts(group: Group, limit: int = _MOST_CHECKED) -> Iterator[Facts]:
    return _facts(f"WHERE g.id = %s LIMIT {limit:d}", group.pk)


class Hider:
    """Answers for one moment, and looks up each inhibition's causes at most once."""

    def __init__(self, policy: Policy, now: int) -> None:
        self._policy = policy
        self._silences = [(s, m) for s, m in policy.silences if s.starts_at <= now < s.ends_at]
        self._causes: dict[int, set[tuple[str, ...]]] = {}

    def hides(self, facts: Facts) -> Hidden | None:
        for silence, match in self._silences:
            if matches(match, facts):
                return Hidden(f"{waits.SILENCE}{silence.pk}", silence.ends_at)
        if facts.severity == "critical" and self._policy.section.inhibit is None:
            return None
        for rule in self._policy.inhibitions:
            if matches(rule.hides, facts) and not matches(rule.cause, facts):
                same = tuple(map(facts.value, rule.same))
                if all(same) and same in self._firing_causes(rule):
                    return Hidden(waits.INHIBITED, None)
        return None

    def hides_group(self, group: Group) -> Hidden | None:
        """A group is told unless every alert in it is hidden."""
        shared = shared_facts(group)
        asked = [match for _, match in self._silences]
        asked += [rule.hides for rule in self._policy.inhibitions]
        if not any(could_match(match, shared) for match in asked):
            return None
        hidden = None
        for facts in firing_facts(group):
            if not (hidden := self.hides(facts)):
                break
        return hidden

    def _firing_causes(self, rule: Inhibition) -> set[tuple[str, ...]]:
        # Only what the operator was told of can hide anything, so no two alerts hide each other.
        if id(rule) not in self._causes:
            told = _facts(
                "WHERE g.team_id = %s AND g.incident_id IN (SELECT id FROM "
                "alert_incident WHERE team_id = %s AND resolved_at IS NULL) "
                f"ORDER BY g.incident_id DESC LIMIT {_MOST_CAUSES}",
                *[self._policy.roster.team_id] * 2,
            )
            self._causes[id(rule)] = {
                tuple(map(facts.value, rule.same)) for facts in told if matches(rule.cause, facts)
            }
        return self._causes[id(rule)]
