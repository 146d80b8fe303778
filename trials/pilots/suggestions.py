"""Rule changes that a pilot's violations suggest."""

from collections import Counter
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from channels_core.i18n import Sentence
from channels_core.vocabulary import DIRECTIVES, Mode, Violation
from trials.pilots.measures import ViolationKey

MIN_MESSAGES = 3  # fewer are a slip, not a habit


class RuleChange(NamedTuple):
    title: str
    why: str
    path: tuple[str, ...]  # in the team file
    value: object

    def applied_to(self, team: Mapping[str, Any]) -> dict[str, Any]:
        changed = section = deepcopy(dict(team))
        for key in self.path[:-1]:
            section = section.setdefault(key, {})
        section[self.path[-1]] = self.value
        return changed


def propose_rule_changes(
    team: Mapping[str, Any], violations: Counter[ViolationKey]
) -> Iterator[RuleChange]:
    """The commonest habit first. Nothing is suggested that would let orders go upwards."""
    if team["mode"] == Mode.OBSERVE and violations:
        why = Sentence("Observe mode delivered these without authority. Enforcing refuses them.")
        yield RuleChange(Sentence("Enforce the rules"), why, ("mode",), Mode.ENFORCE.value)
    habits: Counter[tuple[str, str, str]] = Counter()
    for (violation, route, kind, sender, recipient), total in violations.items():
        if violation == Violation.PEER_DIRECTIVE:
            habits["supervise", sender, recipient] += total
        elif violation == Violation.WRONG_KIND and kind not in DIRECTIVES:
            habits["allow", route, kind] += total
        elif violation == Violation.NO_ROUTE and kind not in DIRECTIVES and sender != recipient:
            habits["relate", min(sender, recipient), max(sender, recipient)] += total
    for (remedy, one, other), total in habits.most_common():
        if total >= MIN_MESSAGES:
            yield _REMEDIES[remedy](team, one, other, total)


def _supervise(team: Mapping[str, Any], sender: str, recipient: str, total: int) -> RuleChange:
    names = {"sender": sender, "recipient": recipient}
    title = Sentence("Make %(sender)s the supervisor of %(recipient)s", **names)
    why = Sentence(
        "%(sender)s gave its peer %(recipient)s %(total)s orders. If it does lead "
        "that work, say so.",
        **names,
        total=f"{total:,}",
    )
    member = team["members"][recipient]
    return RuleChange(title, why, ("members", recipient), member | {"supervisor": sender})


def _allow(team: Mapping[str, Any], route: str, kind: str, total: int) -> RuleChange:
    rule = team.get("rules", {}).get(route, {})
    if kind in rule.get("deny", ()):
        rule = rule | {"deny": [denied for denied in rule["deny"] if denied != kind]}
    else:
        rule = rule | {"allow": [*rule.get("allow", ()), kind]}
    why = Sentence(
        "Agents tried it %(total)s times, and this kind carries no authority.", total=f"{total:,}"
    )
    title = Sentence("Allow %(kind)s on the %(route)s route", kind=kind, route=route)
    return RuleChange(title, why, ("rules", route), rule)


def _relate(team: Mapping[str, Any], one: str, other: str, total: int) -> RuleChange:
    member = team["members"][one]
    return RuleChange(
        Sentence("Make %(one)s and %(other)s peers", one=one, other=other),
        Sentence(
            "They have no route, and %(total)s messages between them were refused for that.",
            total=f"{total:,}",
        ),
        ("members", one),
        member | {"peers": [*member.get("peers", ()), other]},
    )


_REMEDIES = {"supervise": _supervise, "allow": _allow, "relate": _relate}
