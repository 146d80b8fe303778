"""All that a retrospective needs a long read of the log for."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from channels_core import clock
from channels_core.teams.roster import Roster
from trials.pilots.changes import Edit
from trials.pilots.judging import Figure, Stretch, judge
from trials.pilots.reading import Pilot
from trials.pilots.suggestions import Suggestion, suggest
from trials.verdicts.deciding import TrialVerdict, pruned_through

# Roughly how far along it is once the period is counted, and once the chain is checked.
_COUNTED, _VERIFIED = 30, 80


class Assessment(NamedTuple):
    """It holds no entry's body, so a redaction reaches a stored one too."""

    at: int
    read: int  # the last entry
    head: str  # and its hash
    pruned: bool  # whether the pilot's entries had been by then
    verdict: TrialVerdict
    figures: list[Figure]
    stretches: list[Stretch]
    edits: list[Edit]
    team: dict[str, Any]
    by_sender: dict[str, int]
    by_route: dict[str, int]
    broken: dict[str, int]  # rules, by sender
    suggestions: list[Suggestion]


def assess(
    roster: Roster, pilot: Pilot, *, partial: bool, tell: Callable[[int], object] = lambda _: None
) -> Assessment:
    """Reads the whole chain, and calls `tell` with the per cent done."""
    at = clock.now()
    judged = judge(pilot, partial=partial, counted=lambda share: tell(int(share * _COUNTED)))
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
    suggestions = suggest(roster, judged)
    for each in suggestions:
        each.replay.examples = {}
    return Assessment(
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
