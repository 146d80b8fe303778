"""All that a retrospective needs a long read of the log for."""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Any

from audit.violations.periods import seqs_before
from audit.violations.replay import Reach, replay
from channels_core import clock
from channels_core.errors import Invalid
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Roster, server_actor
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse
from trials.pilots.measures import ViolationKey
from trials.pilots.suggestions import propose_rule_changes
from trials.schemas.pilots import CheckResult, Pilot, Suggestion
from trials.selectors.pilot_results import PilotResult, evaluate_pilot
from trials.selectors.registrations import pruned_through

# Roughly how far along it is once the period is counted, and once the chain is checked.
_COUNTED, _VERIFIED = 30, 80


def compute_check(
    roster: Roster, pilot: Pilot, *, partial: bool, tell: Callable[[int], object] = lambda _: None
) -> CheckResult:
    """Reads the whole chain, and calls `tell` with the per cent done."""
    at = clock.now()
    judged = evaluate_pilot(
        pilot, partial=partial, counted=lambda share: tell(int(share * _COUNTED))
    )
    tell(_VERIFIED)
    ledger, rounds = judged.ledger, judged.verdict.judged
    by_sender, by_route, broken = Counter[str](), Counter[str](), Counter[str]()
    for (number, sender, route), total in ledger.traffic.items():
        if number < rounds:
            by_sender[sender] += total
            by_route[route or ""] += total
    for (number, breach), total in ledger.breaches.items():
        if number < rounds:
            broken[breach.sender] += total
    suggestions = _replay_suggestions(roster, judged)
    for each in suggestions:
        each.replay.examples = {}
    return CheckResult(
        at,
        ledger.read,
        judged.head,
        bool(pruned_through(pilot.registration)),
        judged.verdict,
        judged.figures,
        judged.stretches,
        [edit._replace(what="") for edit in ledger.edits],
        ledger.team,
        by_sender,
        by_route,
        broken,
        suggestions,
    )


MAX_SUGGESTIONS = 4  # each replay reads the period again


class _SeqRange(Reach):
    """By seq, since entries from outside the pilot may share its first or last millisecond."""

    after: int
    through: int

    def seqs(self, team_id: int) -> tuple[int, int]:
        return self.after, self.through


def _replay_suggestions(roster: Roster, judged: PilotResult) -> list[Suggestion]:
    """Against the rules under which the pilot ran, whatever they are today."""
    pilot, ledger, rounds = judged.pilot, judged.ledger, judged.verdict.judged
    spec = parse(TeamSpec, ledger.team)
    then = replace(roster, spec=spec, graph=Graph(spec))
    last = pilot.end.seq if pilot.end else ledger.read
    [through] = seqs_before(pilot.team_id, [pilot.start_of(rounds)], last)
    reach = _SeqRange(after=pilot.id, through=max(through, pilot.id), most=1_000_000)
    breaches: Counter[ViolationKey] = Counter()
    for (number, breach), total in ledger.breaches.items():
        if number < rounds:
            breaches[breach] += total

    def helpful() -> Iterator[Suggestion]:
        for title, why, place, value in islice(
            propose_rule_changes(ledger.team, breaches), 2 * MAX_SUGGESTIONS
        ):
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

    return list(islice(helpful(), MAX_SUGGESTIONS))


def _put(data: dict[str, Any], place: tuple[str, ...], value: Any) -> None:
    for key in place[:-1]:
        data = data.setdefault(key, {})
    data[place[-1]] = value
