"""The parts of a retrospective that need a long read of the log."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from audit.selectors.replay import ReplayWindow, replay_rules
from audit.sql import seqs_before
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

# The rough per cent done once the period is counted, and once the chain is checked.
_COUNTED, _VERIFIED = 30, 80
MAX_SUGGESTIONS = 4  # each replay reads the period again


def compute_check(
    roster: Roster, pilot: Pilot, partial: bool, progress: Callable[[int], object] = lambda _: None
) -> CheckResult:
    """Reads the whole chain, and calls `progress` with the per cent done."""
    at = clock.now()
    result = evaluate_pilot(pilot, partial, lambda share: progress(int(share * _COUNTED)))
    progress(_VERIFIED)
    counters, rounds = result.counters, result.verdict.judged
    by_sender, by_route, violators = Counter[str](), Counter[str](), Counter[str]()
    for (number, sender, route), total in counters.traffic.items():
        if number < rounds:
            by_sender[sender] += total
            by_route[route or ""] += total
    violations = Counter[ViolationKey]()
    for (number, key), total in counters.violations.items():
        if number < rounds:
            violations[key] += total
            violators[key.sender] += total
    suggestions = list(islice(_replay_suggestions(roster, result, violations), MAX_SUGGESTIONS))
    return CheckResult(
        at,
        counters.position,
        result.head,
        bool(pruned_through(pilot.registration)),
        result.verdict,
        result.measurements,
        result.spans,
        [edit._replace(what="") for edit in counters.edits],
        counters.team,
        by_sender,
        by_route,
        violators,
        suggestions,
    )


class _SeqRange(ReplayWindow):
    """By seq, since entries from outside the pilot may share its first or last millisecond."""

    after: int
    through: int

    def seqs(self, team_id: int) -> tuple[int, int]:
        return self.after, self.through


def _replay_suggestions(
    roster: Roster, result: PilotResult, violations: Counter[ViolationKey]
) -> Iterator[Suggestion]:
    """Replayed against the rules under which the pilot ran, whatever they are today."""
    pilot, team = result.pilot, result.counters.team
    spec = parse(TeamSpec, team)
    then = replace(roster, spec=spec, graph=Graph(spec))
    last = pilot.end.seq if pilot.end else result.counters.position
    [through] = seqs_before(pilot.team_id, [pilot.start_of(result.verdict.judged)], last)
    seqs = _SeqRange(after=pilot.id, through=max(through, pilot.id), most=1_000_000)
    for change in islice(propose_rule_changes(team, violations), 2 * MAX_SUGGESTIONS):
        try:
            proposed = parse(TeamSpec, change.applied_to(team))
        except Invalid:  # such as a cycle, or a route that cannot be widened
            continue
        replayed = replay_rules(then, server_actor(pilot.team_id), proposed, seqs)
        replayed.examples = {}  # they quote messages, and this result is stored
        if replayed.changes:
            yield Suggestion(change.title, change.why, change.applied_to({}), replayed)
