"""From a ledger to figures, for the live page, and to the verdict."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import Count, F

from channels_core import clock
from channels_core.i18n import Joined, Sentence
from channels_core.log.history import head_seq
from channels_core.models import Head, LogRow
from screening.models import Finding as Screened
from screening.selectors import screened_to
from screening.vocabulary import SCREENED_ROUTES, Label
from trials.pilots.measures import ACKNOWLEDGEMENT_TIME, FLAG_MEASURES, MEASURES, MESSAGES, RATES
from trials.schemas.pilots import Measurement, Pilot, PilotProgress, RoundSpan
from trials.selectors.pilot_counters import MAX_EXAMPLES, PilotCounters
from trials.selectors.registrations import log_faults
from trials.services.pilots import end_pilot_if_due
from trials.verdicts.criteria import Threshold
from trials.verdicts.decision import FAILED_TURN, Round, TrialVerdict, decide

_MAX_LIVE = 16
_live: dict[str, PilotCounters] = {}  # by the hash of the registration
_live_lock = threading.Lock()


class PilotResult(NamedTuple):
    pilot: Pilot
    verdict: TrialVerdict
    figures: list[Measurement]
    stretches: list[RoundSpan]
    ledger: PilotCounters
    head: str  # the hash of the last entry that was read

    def as_data(self) -> dict[str, Any]:
        verdict = self.verdict
        return {
            "pilot": self.pilot.as_data(),
            "outcome": verdict.outcome.value,
            "exit_status": verdict.outcome.exit_status,
            "partial": verdict.partial,
            "judged": verdict.judged,
            "rounds": verdict.rounds,
            "reasons": verdict.reasons,
            "findings": [figure.as_data() for figure in self.figures],
            "head": self.head,
        }


def pilot_progress(pilot: Pilot) -> PilotProgress:
    """Reads one step at most, and checks neither the chain nor screening: it decides nothing."""
    key, now, head = pilot.registration.hash, clock.now(), head_seq(pilot.team_id)
    with _live_lock:
        ledger = _live.pop(key, None) or PilotCounters(
            pilot
        )  # one that fails halfway is not put back
        ledger.pilot = pilot
        if ledger.read < head:
            ledger.advance(head)
        _live[key] = ledger
        if len(_live) > _MAX_LIVE:
            del _live[next(iter(_live))]
        figures = _measure(ledger, pilot.terms.rounds, now)
        stretches = _round_spans(ledger, now, Counter())
        return PilotProgress(figures, stretches, list(ledger.edits), max(head - ledger.read, 0))


def evaluate_pilot(
    pilot: Pilot, *, partial: bool = False, counted: Callable[[float], object] = lambda _: None
) -> PilotResult:
    """Reads the whole chain. Before that, `counted` is told the share of the entries counted."""
    pilot = end_pilot_if_due(pilot)
    # In this order, so that whatever happened by then, or was flagged by then, is read.
    now, screened = clock.now(), screened_to(pilot.team_id)
    head, hash = Head.objects.values_list("seq", "hash").get(pk=pilot.team_id)
    ledger = PilotCounters(pilot)
    while ledger.read < head:
        ledger.advance(head)
        counted((ledger.read - pilot.id) / (head - pilot.id))
    stretches = _round_spans(ledger, now, _count_unchecked(pilot, screened, head))
    verdict = decide(
        pilot.registration.criteria,
        [stretch.round for stretch in stretches],
        lambda rounds: {found.criterion: found.value for found in _measure(ledger, rounds, now)},
        faults=log_faults(pilot.registration),
        partial=partial,
    )
    figures = _measure(ledger, verdict.judged, now)
    return PilotResult(pilot, verdict, figures, stretches, ledger, bytes(hash).hex())


def _measure(ledger: PilotCounters, rounds: int, now: int) -> list[Measurement]:
    return [
        _measure_acknowledgement(ledger, rounds, threshold, now)
        if name == ACKNOWLEDGEMENT_TIME
        else _measure_count(ledger, rounds, name, threshold)
        for name, threshold in ledger.pilot.registration.criteria.items()
    ]


def _measure_count(
    ledger: PilotCounters, rounds: int, name: str, threshold: Threshold
) -> Measurement:
    numbers = range(rounds)
    facts, messages = (sum(ledger.counts[n, key] for n in numbers) for key in (name, MESSAGES))
    flagged = [seq for seq, (n, measure) in ledger.flags.items() if measure == name and n < rounds]
    flags = [seq for seq in flagged if ledger.reviews.get(seq) != "dismissed"]
    value: float | None = facts + len(flags)
    remark = [MEASURES[name].meaning]
    if name in RATES:
        value = 1000 * (facts + len(flags)) / messages if messages else None
        remark.append(
            Sentence(
                "Counted: %(count)s of %(messages)s.",
                count=f"{facts + len(flags):,}",
                messages=f"{messages:,}",
            )
        )
    if flagged:
        unreviewed = sum(ledger.reviews.get(seq, "reopened") == "reopened" for seq in flags)
        remark.append(
            Sentence(
                "For wording alone: %(count)s (unreviewed: %(unreviewed)s). Dismissed flags "
                "left out: %(dismissed)s.",
                count=f"{len(flags):,}",
                unreviewed=f"{unreviewed:,}",
                dismissed=f"{len(flagged) - len(flags):,}",
            )
        )
    newest = [seq for n in numbers for seq in ledger.newest.get((n, name), ())]
    return Measurement(
        name, threshold, value, Joined(" ", remark), sorted(newest + flags)[::-1][:MAX_EXAMPLES]
    )


def _measure_acknowledgement(
    ledger: PilotCounters, rounds: int, threshold: Threshold, now: int
) -> Measurement:
    """An ignored correction counts for as long as it has waited, once that is too long."""
    waits, taken, ignored = {}, 0, 0
    for seq, correction in ledger.corrections.items():
        if ledger.pilot.round_at(correction.sent_at) >= rounds:
            continue
        waited = ((correction.closed_at or now) - correction.sent_at) / clock.SECOND
        if correction.closed_at and not correction.withdrawn:
            waits[seq], taken = waited, taken + 1
        elif not threshold.admits(waited):
            waits[seq], ignored = waited, ignored + 1
    remark = Sentence(
        "The slowest. Acknowledged: %(taken)s. Overdue and never acknowledged: %(ignored)s.",
        taken=f"{taken:,}",
        ignored=f"{ignored:,}",
    )
    if not waits:
        remark = Sentence("Nothing to measure yet. The pilot needs at least one correction.")
    slowest = sorted(waits, key=waits.__getitem__, reverse=True)[:MAX_EXAMPLES]
    late = [seq for seq in slowest if not threshold.admits(waits[seq])]
    return Measurement(
        ACKNOWLEDGEMENT_TIME, threshold, max(waits.values(), default=None), remark, late
    )


def _round_spans(ledger: PilotCounters, now: int, unchecked: Counter[int]) -> list[RoundSpan]:
    pilot, spoiled = ledger.pilot, _invalid_rounds(ledger, now)
    reached = pilot.end.at if pilot.end else min(now, pilot.until - 1)
    return [
        RoundSpan(
            pilot.start_of(n),
            pilot.start_of(n + 1),
            Round(
                Sentence("Round %(number)s", number=n + 1),
                ledger.counts[n, MESSAGES],
                ledger.counts[n, FAILED_TURN],
                unchecked[n],
                finished=pilot.start_of(n + 1) <= reached,
                spoiled=spoiled.get(n, ""),
            ),
        )
        for n in range(pilot.terms.rounds)
    ]


def _invalid_rounds(ledger: PilotCounters, now: int) -> dict[int, str]:
    pilot = ledger.pilot
    reasons: dict[int, list[str]] = {}

    def spoil(at: int, reason: str) -> None:
        n = pilot.round_at(at)
        reasons.setdefault(n, []).append(
            Sentence("In round %(number)s, %(reason)s.", number=n + 1, reason=reason)
        )

    for edit in ledger.edits:
        if edit.spoils:
            spoil(
                edit.at,
                Sentence(
                    "%(author)s changed %(what)s (entry %(seq)s)",
                    author=edit.author,
                    what=edit.spoils,
                    seq=edit.seq,
                ),
            )
    if pilot.end and pilot.state == "stopped":
        spoil(pilot.end.at, Sentence("%(sender)s stopped the pilot early", sender=pilot.end.sender))
    if threshold := pilot.registration.criteria.get(ACKNOWLEDGEMENT_TIME):
        for seq, correction in ledger.corrections.items():
            waited = (now - correction.sent_at) / clock.SECOND
            is_over = pilot.start_of(pilot.round_at(correction.sent_at) + 1) <= now
            if is_over and not correction.closed_at and threshold.admits(waited):
                spoil(
                    correction.sent_at,
                    Sentence("correction %(seq)s may still be acknowledged in time", seq=seq),
                )
    return {n: Joined(" ", sentences[:5]) for n, sentences in reasons.items()}


def counts_flags(pilot: Pilot) -> bool:
    return pilot.terms.wording and not FLAG_MEASURES.isdisjoint(pilot.registration.criteria)


def _count_unchecked(pilot: Pilot, screened: int, head: int) -> Counter[int]:
    if not counts_flags(pilot):
        return Counter()
    within = {"team_id": pilot.team_id, "seq__gt": pilot.id, "at__lt": pilot.until}
    within["seq__lte"] = pilot.end.seq if pilot.end else head
    waiting = LogRow.objects.filter(route__in=SCREENED_ROUTES, seq__gt=screened).filter(**within)
    passed_over = Screened.objects.filter(label=Label.UNCHECKED, seq__lte=screened).filter(**within)
    in_round = (F("at") - pilot.since) * pilot.terms.rounds / pilot.terms.period
    unchecked: Counter[int] = Counter()
    for rows in (waiting, passed_over):
        for number, total in rows.values_list(in_round).annotate(total=Count("*")):
            unchecked[max(number, 0)] += total
    return unchecked
