"""A team's rules, silences and receivers, and what they decide about an alert."""

from functools import cached_property

from alerts import holds, sql
from alerts.holds import Hold
from alerts.models import Group, Receiver, Silence
from alerts.routing import matcher
from alerts.routing.config import AlertsSection, Inhibition, Match, is_quiet, parse_section
from alerts.routing.facts import Facts
from alerts.routing.matcher import Routing, could_match, matches
from channels_core import clock
from channels_core.teams.roster import Roster
from channels_core.vocabulary import MemberType

_MAX_CAUSES = 2000
_MAX_CHECKED = 5000
_DEFAULT_INHIBITION = {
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
            self.inhibitions = [Inhibition.model_validate(_DEFAULT_INHIBITION)]
        used = [rule.match for rule in section.rules] + [owner.match for owner in section.owners]
        self._uses_title = any(match.title for match in used)
        self._uses_path = any(match.path for match in used)
        self._used_labels = sorted({name for match in used for name in match.labels})
        self._routings: dict[tuple[object, ...], Routing] = {}

    def is_agent(self, name: str) -> bool:
        return self.roster.graph.types.get(name) is MemberType.AGENT

    def is_quiet(self, at: int) -> bool:
        return is_quiet(self.section.quiet_hours, at)

    def route(self, facts: Facts, named: str = "") -> Routing:
        """Cached by the facts that some rule matches on, since a report repeats them."""
        key = (
            *facts[:5],
            named,
            self._uses_title and facts.title,
            self._uses_path and facts.path,
            *map(facts.value, self._used_labels),
        )
        if (routing := self._routings.get(key)) is None:
            if len(self._routings) > 5000:
                self._routings.clear()
            named = named if self.is_agent(named) else ""
            owner = matcher.find_owner(self.section.owners, facts, named, self.top_agent)
            routing = self._routings[key] = matcher.route(self.rules, facts, *owner)
        return routing

    @cached_property
    def silences(self) -> list[tuple[Silence, Match]]:
        rows = Silence.objects.filter(team_id=self.roster.team_id, ends_at__gt=clock.now())
        return [(row, Match.model_validate(row.match)) for row in rows.order_by("-ends_at")]

    @cached_property
    def receivers(self) -> list[Receiver]:
        return list(Receiver.objects.filter(team_id=self.roster.team_id).defer("url"))


_policies: dict[int, Policy] = {}


def get_policy(roster: Roster) -> Policy:
    """Cached by roster version, which each change to a silence or a receiver also raises."""
    policy = _policies.get(roster.team_id)
    if policy is None or policy.roster.version != roster.version:
        section = parse_section(roster.spec.alerts or {}, roster.spec)
        policy = _policies[roster.team_id] = Policy(roster, section)
    return policy


class Muter:
    """Applies silences and inhibitions at one moment. Loads each inhibition's causes only once."""

    def __init__(self, policy: Policy, now: int) -> None:
        self._policy = policy
        self._silences = [(s, m) for s, m in policy.silences if s.starts_at <= now < s.ends_at]
        self._causes: dict[int, set[tuple[str, ...]]] = {}

    def mutes(self, facts: Facts) -> Hold | None:
        for silence, match in self._silences:
            if matches(match, facts):
                return Hold(f"{holds.SILENCE}{silence.pk}", silence.ends_at)
        if facts.severity == "critical" and self._policy.section.inhibit is None:
            return None
        for rule in self._policy.inhibitions:
            if matches(rule.hides, facts) and not matches(rule.cause, facts):
                same = tuple(map(facts.value, rule.same))
                if all(same) and same in self._firing_causes(rule):
                    return Hold(holds.INHIBITED, None)
        return None

    def mutes_group(self, group: Group) -> Hold | None:
        """A group is muted only if every alert in it is."""
        shared = Facts(group.type, group.severity, group.sender, group.source, group.branch)
        matchers = [match for _, match in self._silences]
        matchers += [rule.hides for rule in self._policy.inhibitions]
        if not any(could_match(match, shared) for match in matchers):
            return None
        hold = None
        for facts in sql.facts_in_group(group, _MAX_CHECKED):
            if not (hold := self.mutes(facts)):
                break
        return hold

    def _firing_causes(self, rule: Inhibition) -> set[tuple[str, ...]]:
        # Only an alert in an incident can inhibit, so no two alerts inhibit each other.
        if id(rule) not in self._causes:
            firing = sql.facts_in_open_incidents(self._policy.roster.team_id, _MAX_CAUSES)
            causes = (facts for facts in firing if matches(rule.cause, facts))
            self._causes[id(rule)] = {tuple(map(facts.value, rule.same)) for facts in causes}
        return self._causes[id(rule)]
