"""Turns a pilot's counters into measurements, for its live page and for its verdict."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.db.models import Count

from channels_core import clock
from channels_core.i18n import Joined, Sentence
from channels_core.log.history import head_seq
from channels_core.models import Head, LogRow
from screening.models import Finding
from screening.selectors import screened_to
from screening.vocabulary import SCREENED_ROUTES, Label
from trials.pilots.measures import ACKNOWLEDGEMENT_TIME, FLAG_MEASURES, MEASURES, MESSAGES, RATES
from trials.schemas.pilots import Measurement, Pilot, PilotProgress, RoundSpan
from trials.selectors.pilot_counters import MAX_EXAMPLES, PilotCounters, round_number
from trials.selectors.registrations import log_faults
from trials.verdicts import FAILED_TURN, Round, Threshold, TrialVerdict, decide

_MAX_LIVE = 16
_live: dict[str, PilotCounters] = {}  # by the hash of the registration
_live_lock = threading.Lock()


class PilotResult(NamedTuple):
    pilot: Pilot
    verdict: TrialVerdict
    measurements: list[Measurement]
    spans: list[RoundSpan]
    counters: PilotCounters
    head: str  # the hash of the last entry that was read


def pilot_progress(pilot: Pilot) -> PilotProgress:
    """Reads one batch at most, and checks neither the chain nor screening. It gives no verdict."""
    key, now, head = pilot.registration.hash, clock.now(), head_seq(pilot.team_id)
    with _live_lock:
        # Popped, so that counters which fail halfway are dropped.
        counters = _live.pop(key, None) or PilotCounters(pilot)
        counters.pilot = pilot
        if counters.position < head:
            counters.advance(head)
        _live[key] = counters
        if len(_live) > _MAX_LIVE:
            del _live[next(iter(_live))]
        measurements = _measure(counters, pilot.terms.rounds, now)
        spans, uncounted = _round_spans(counters, now, Counter()), max(head - counters.position, 0)
        return PilotProgress(measurements, spans, list(counters.edits), uncounted)


def evaluate_pilot(
    pilot: Pilot, partial: bool, on_progress: Callable[[float], object] = lambda _: None
) -> PilotResult:
    """Reads the whole chain. Before that, `on_progress` gets the share of the entries counted."""
    # In this order, so that whatever happened by then, or was flagged by then, is read.
    now, screened = clock.now(), screened_to(pilot.team_id)
    head, hash = Head.objects.values_list("seq", "hash").get(pk=pilot.team_id)
    counters = PilotCounters(pilot)
    while counters.position < head:
        counters.advance(head)
        on_progress((counters.position - pilot.id) / (head - pilot.id))
    spans = _round_spans(counters, now, _count_unchecked(pilot, screened, head))
    verdict = decide(
        pilot.registration.criteria,
        [span.round for span in spans],
        lambda rounds: {found.criterion: found.value for found in _measure(counters, rounds, now)},
        faults=log_faults(pilot.registration),
        partial=partial,
    )
    measurements = _measure(counters, verdict.judged, now)
    return PilotResult(pilot, verdict, measurements, spans, counters, bytes(hash).hex())


def _measure(counters: PilotCounters, rounds: int, now: int) -> list[Measurement]:
    return [
        _measure_acknowledgement(counters, rounds, threshold, now)
        if name == ACKNOWLEDGEMENT_TIME
        else _measure_count(counters, rounds, name, threshold)
        for name, threshold in counters.pilot.registration.criteria.items()
    ]


def _measure_count(
    counters: PilotCounters, rounds: int, name: str, threshold: Threshold
) -> Measurement:
    numbers = range(rounds)
    facts, messages = (sum(counters.counts[n, key] for n in numbers) for key in (name, MESSAGES))
    flagged = [seq for seq, (n, its) in counters.flags.items() if its == name and n < rounds]
    flags = [seq for seq in flagged if counters.reviews.get(seq) != "dismissed"]
    total, remark = facts + len(flags), [MEASURES[name].meaning]
    value: float | None = total
    if name in RATES:
        value = 1000 * total / messages if messages else None
        counts = {"count": f"{total:,}", "messages": f"{messages:,}"}
        remark.append(Sentence("Counted: %(count)s of %(messages)s.", **counts))
    if flagged:
        unreviewed = sum(counters.reviews.get(seq, "reopened") == "reopened" for seq in flags)
        remark.append(
            Sentence(
                "For wording alone: %(count)s (unreviewed: %(unreviewed)s). Dismissed flags "
                "left out: %(dismissed)s.",
                count=f"{len(flags):,}",
                unreviewed=f"{unreviewed:,}",
                dismissed=f"{len(flagged) - len(flags):,}",
            )
        )
    newest = [seq for n in numbers for seq in counters.newest.get((n, name), ())]
    examples = sorted(newest + flags, reverse=True)[:MAX_EXAMPLES]
    return Measurement(name, threshold, value, Joined(" ", remark), examples)


def _measure_acknowledgement(
    counters: PilotCounters, rounds: int, threshold: Threshold, now: int
) -> Measurement:
    """An ignored correction counts for as long as it has waited, once that is too long."""
    waits, acknowledged, ignored = {}, 0, 0
    for seq, correction in counters.corrections.items():
        if counters.pilot.round_at(correction.sent_at) >= rounds:
            continue
        waited = ((correction.closed_at or now) - correction.sent_at) / clock.SECOND
        if correction.closed_at and not correction.withdrawn:
            waits[seq], acknowledged = waited, acknowledged + 1
        elif not threshold.admits(waited):
            waits[seq], ignored = waited, ignored + 1
    remark = Sentence(
        "The slowest. Acknowledged: %(taken)s. Overdue and never acknowledged: %(ignored)s.",
        taken=f"{acknowledged:,}",
        ignored=f"{ignored:,}",
    )
    if not waits:
        remark = Sentence("Nothing to measure yet. The pilot needs at least one correction.")
    slowest = sorted(waits, key=waits.__getitem__, reverse=True)[:MAX_EXAMPLES]
    late = [seq for seq in slowest if not threshold.admits(waits[seq])]
    longest = max(waits.values(), default=None)
    return Measurement(ACKNOWLEDGEMENT_TIME, threshold, longest, remark, late)


def _round_spans(counters: PilotCounters, now: int, unchecked: Counter[int]) -> list[RoundSpan]:
    pilot, spoiled = counters.pilot, _invalid_rounds(counters, now)
    reached = pilot.end.at if pilot.end else min(now, pilot.until - 1)
    return [
        RoundSpan(
            pilot.start_of(n),
            pilot.start_of(n + 1),
            Round(
                Sentence("Round %(number)s", number=n + 1),
                counters.counts[n, MESSAGES],
                counters.counts[n, FAILED_TURN],
                unchecked[n],
                finished=pilot.start_of(n + 1) <= reached,
                spoiled=spoiled.get(n, ""),
            ),
        )
        for n in range(pilot.terms.rounds)
    ]


def _invalid_rounds(counters: PilotCounters, now: int) -> dict[int, str]:
    reasons: dict[int, list[str]] = defaultdict(list)
    for at, reason in _invalidating_events(counters, now):
        n = counters.pilot.round_at(at)
        reasons[n].append(Sentence("In round %(number)s, %(reason)s.", number=n + 1, reason=reason))
    return {n: Joined(" ", sentences[:5]) for n, sentences in reasons.items()}


def _invalidating_events(counters: PilotCounters, now: int) -> Iterator[tuple[int, str]]:
    pilot = counters.pilot
    for seq, at, author, _, spoils in counters.edits:
        if spoils:
            details = {"author": author, "what": spoils, "seq": seq}
            yield at, Sentence("%(author)s changed %(what)s (entry %(seq)s)", **details)
    if (end := pilot.end) and pilot.state == "stopped":
        yield end.at, Sentence("%(sender)s stopped the pilot early", sender=end.sender)
    if threshold := pilot.registration.criteria.get(ACKNOWLEDGEMENT_TIME):
        for seq, correction in counters.corrections.items():
            at = correction.sent_at
            is_over = pilot.start_of(pilot.round_at(at) + 1) <= now
            if is_over and not correction.closed_at and threshold.admits((now - at) / clock.SECOND):
                yield at, Sentence("correction %(seq)s may still be acknowledged in time", seq=seq)


def counts_flags(pilot: Pilot) -> bool:
    return pilot.terms.wording and not FLAG_MEASURES.isdisjoint(pilot.registration.criteria)


def _count_unchecked(pilot: Pilot, screened: int, head: int) -> Counter[int]:
    if not counts_flags(pilot):
        return Counter()
    within = {"team_id": pilot.team_id, "seq__gt": pilot.id, "at__lt": pilot.until}
    within["seq__lte"] = pilot.end.seq if pilot.end else head
    waiting = LogRow.objects.filter(route__in=SCREENED_ROUTES, seq__gt=screened).filter(**within)
    passed_over = Finding.objects.filter(label=Label.UNCHECKED, seq__lte=screened).filter(**within)
    unchecked: Counter[int] = Counter()
    for rows in (waiting, passed_over):
        for number, total in rows.values_list(round_number(pilot)).annotate(total=Count("*")):
            unchecked[max(number, 0)] += total
    return unchecked
