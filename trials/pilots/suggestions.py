"""Rule changes that a pilot's violations suggest, each replayed over the rounds judged."""

from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from audit.violations.periods import seqs_before
from audit.violations.replay import Reach, Replay, replay
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Roster, server_actor
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse
from channels_core.vocabulary import DIRECTIVES, Mode, Violation
from trials.pilots.judging import Judgement
from trials.pilots.ledger import Breach
from trials.verdicts.wording import Kept

MOST = 4  # each replay reads the period again
LEAST_MESSAGES = 3  # fewer are a slip, not a habit


class Idea(NamedTuple):
    title: str
    why: str
    place: tuple[str, ...]  # in the team file
    value: Any


class Suggestion(NamedTuple):
    title: Kept
    why: Kept
    edit: dict[str, Any]  # the part of the team file, as it would be
    replay: Replay


class _Entries(Reach):
    """By seq, since entries from outside the pilot may share its first or last millisecond."""

    after: int
    through: int

    def seqs(self, team_id: int) -> tuple[int, int]:
        return self.after, self.through


def suggest(roster: Roster, judged: Judgement) -> list[Suggestion]:
    """Against the rules under which the pilot ran, whatever they are today."""
    pilot, ledger, rounds = judged.pilot, judged.ledger, judged.verdict.judged
    spec = parse(TeamSpec, ledger.team)
    then = replace(roster, spec=spec, graph=Graph(spec))
    last = pilot.end.seq if pilot.end else ledger.read
    [through] = seqs_before(pilot.team_id, [pilot.start_of(rounds)], last)
    reach = _Entries(after=pilot.id, through=max(through, pilot.id), most=1_000_000)
    breaches: Counter[Breach] = Counter()
    for (number, breach), total in ledger.breaches.items():
        if number < rounds:
            breaches[breach] += total

    def helpful() -> Iterator[Suggestion]:
        for title, why, place, value in islice(_ideas(ledger.team, breaches), 2 * MOST):
            team, edit = deepcopy(ledger.team), dict[str, Any]()
            _put(team, place, value)
            _put(edit, place, value)
            try:
                proposed = parse(TeamSpec, team)
            except Invalid:  # such as a cycle, or a route that cannot be widened
                continue
            replayed = replay(then, server_actor(pilot.team_id), proposed, reach)
            if replayed.changes:
                yield Suggestion(title, why, edit, replayed)

    return list(islice(helpful(), MOST))


def _put(data: dict[str, Any], place: tuple[str, ...], value: Any) -> None:
    for key in place[:-1]:
        data = data.setdefault(key, {})
    data[place[-1]] = value


def _ideas(team: dict[str, Any], breaches: Counter[Breach]) -> Iterator[Idea]:
    """The commonest habit first. Nothing is suggested that would let orders go upwards."""
    if team["mode"] == Mode.OBSERVE and breaches:
        why = Sentence("Observe mode delivered these without authority. Enforcing refuses them.")
        yield Idea(Sentence("Enforce the rules"), why, ("mode",), Mode.ENFORCE.value)
    habits: Counter[tuple[str, str, str]] = Counter()
    for (violation, route, kind, sender, recipient), total in breaches.items():
        if violation == Violation.PEER_DIRECTIVE:
            habits["supervise", sender, recipient] += total
        elif violation == Violation.WRONG_KIND and kind not in DIRECTIVES:
            habits["allow", route, kind] += total
        elif violation == Violation.NO_ROUTE and kind not in DIRECTIVES and sender != recipient:
            habits["relate", min(sender, recipient), max(sender, recipient)] += total
    for (remedy, one, other), total in habits.most_common():
        if total >= LEAST_MESSAGES:
            yield _REMEDIES[remedy](team, one, other, total)


def _supervise(team: dict[str, Any], sender: str, recipient: str, total: int) -> Idea:
    return Idea(
        Sentence(
            "Make %(sender)s the supervisor of %(recipient)s", sender=sender, recipient=recipient
        ),
        Sentence(
            "%(sender)s gave its peer %(recipient)s %(total)s orders. If it does lead "
            "that work, say so.",
            sender=sender,
            recipient=recipient,
            total=f"{total:,}",
        ),
        ("members", recipient),
        team["members"][recipient] | {"supervisor": sender},
    )


def _allow(team: dict[str, Any], route: str, kind: str, total: int) -> Idea:
    rule = team.get("rules", {}).get(route, {})
    if kind in rule.get("deny", ()):
        rule = rule | {"deny": [denied for denied in rule["deny"] if denied != kind]}
    else:
        rule = rule | {"allow": [*rule.get("allow", ()), kind]}
    why = Sentence(
        "Agents tried it %(total)s times, and this kind carries no authority.", total=f"{total:,}"
    )
    return Idea(
        Sentence("Allow %(kind)s on the %(route)s route", kind=kind, route=route),
        why,
        ("rules", route),
        rule,
    )


def _relate(team: dict[str, Any], one: str, other: str, total: int) -> Idea:
    member = team["members"][one]
    return Idea(
        Sentence("Make %(one)s and %(other)s peers", one=one, other=other),
        Sentence(
            "They have no route, and %(total)s messages between them were refused for that.",
            total=f"{total:,}",
        ),
        ("members", one),
        member | {"peers": [*member.get("peers", ()), other]},
    )


_REMEDIES = {"supervise": _supervise, "allow": _allow, "relate": _relate}
