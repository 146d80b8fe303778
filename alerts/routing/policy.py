"""A team's rules, silences and receivers as they stand, cached against its roster's version."""

from functools import cached_property

from alerts.models import Receiver, Silence
from alerts.routing import matcher
from alerts.routing.config import AlertsSection, Inhibition, Match, parse_section
from alerts.routing.facts import Facts
from alerts.routing.matcher import Routing
from channels_core import clock
from channels_core.teams.roster import Roster
from channels_core.vocabulary import MemberType

DEFAULT_INHIBITION = {
    "cause": {"type": "build.failed"},
    "hides": {"type": "test.failed"},
    "same": ["commit"],
}


class Policy:
    def __init__(self, roster: Roster, section: AlertsSection) -> None:
        self.roster = roster
        self.section = section
        self.rules = matcher.with_defaults(section.rules)
        self.top_agent = matcher.find_top_agent(roster.graph)
        self.inhibitions = section.inhibit or []
        if section.inhibit is None:
            self.inhibitions = [Inhibition.model_validate(DEFAULT_INHIBITION)]
        asked = [rule.match for rule in section.rules] + [owner.match for owner in section.owners]
        self._asks_title = any(match.title for match in asked)
        self._asks_path = any(match.path for match in asked)
        self._asks_labels = sorted({name for match in asked for name in match.labels})
        self._verdicts: dict[tuple[object, ...], Routing] = {}

    def is_agent(self, name: str) -> bool:
        return self.roster.graph.types.get(name) is MemberType.AGENT

    def route(self, facts: Facts, named: str = "") -> Routing:
        """Remembered by the facts that some rule asks about, since a report repeats them."""
        key = (
            *facts[:5],
            named,
            self._asks_title and facts.title,
            self._asks_path and facts.path,
            *map(facts.value, self._asks_labels),
        )
        if (verdict := self._verdicts.get(key)) is None:
            if len(self._verdicts) > 5000:
                self._verdicts.clear()
            named = named if self.is_agent(named) else ""
            owner = matcher.find_owner(self.section.owners, facts, named, self.top_agent)
            verdict = self._verdicts[key] = matcher.route(self.rules, facts, *owner)
        return verdict

    @cached_property
    def silences(self) -> list[tuple[Silence, Match]]:
        rows = Silence.objects.filter(team_id=self.roster.team_id, ends_at__gt=clock.now())
        return [(row, Match.model_validate(row.match)) for row in rows.order_by("-ends_at")]

    @cached_property
    def receivers(self) -> list[Receiver]:
        return list(Receiver.objects.filter(team_id=self.roster.team_id).defer("url"))


_cached: dict[int, Policy] = {}


def policy_of(roster: Roster) -> Policy:
    """Whatever changes a silence or a receiver calls `log.roster_changed()`."""
    policy = _cached.get(roster.team_id)
    if policy is None or policy.roster.version != roster.version:
        section = parse_section(roster.spec.alerts or {}, roster.spec)
        policy = _cached[roster.team_id] = Policy(roster, section)
    return policy
