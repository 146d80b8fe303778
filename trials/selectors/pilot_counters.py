"""Counts a pilot's log entries, a bounded batch at a time.

Everything comes from the log, flags and reviewers' decisions included, so the chain covers it.
A live page keeps its counters and adds what is new. A verdict starts from zero.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from django.db.models import Count, F, QuerySet
from django.db.models.expressions import CombinedExpression

from channels_core.models import LogRow
from channels_core.vocabulary import Kind, MemberType, Status
from screening.vocabulary import RECORD_KIND
from trials.pilots import measures
from trials.pilots.measures import MEASURE_BY_RECORD, MESSAGES, ViolationKey
from trials.pilots.team_edits import TeamEdit, describe_rule_changes
from trials.schemas.pilots import Pilot
from trials.selectors.pilots import team_at_start
from trials.verdicts import FAILED_TURN

BATCH_SIZE = 25_000  # entries
MAX_EXAMPLES = 3
_ACKNOWLEDGED = ("message.acknowledged", "message.answered")
_WITHDRAWN, _EDITED = "correction.withdrawn", "team.changed"
_REVIEWS = [f"review.{each}" for each in ("confirmed", "dismissed", "corrected", "reopened")]
# These may come after the period, about a message within it.
_LATER = [RECORD_KIND, *_ACKNOWLEDGED, _WITHDRAWN, *_REVIEWS]
_RECORDS = [*_LATER, *MEASURE_BY_RECORD, FAILED_TURN, _EDITED]


@dataclass
class Correction:
    sent_at: int
    closed_at: int | None = None
    withdrawn: bool = False


def round_number(pilot: Pilot) -> CombinedExpression:
    """`Pilot.round_at` in SQL, except that it is negative before the pilot's start."""
    return (F("at") - pilot.since) * pilot.terms.rounds / pilot.terms.period


class PilotCounters:
    """Each counter's key starts with the round."""

    def __init__(self, pilot: Pilot) -> None:
        self.pilot = pilot
        self.position = pilot.id  # the last entry that was read
        self.counts: Counter[tuple[int, str]] = Counter()
        self.traffic: Counter[tuple[int, str, str]] = Counter()  # by sender and route
        self.violations: Counter[tuple[int, ViolationKey]] = Counter()
        self.newest = defaultdict[tuple[int, str], deque[int]](lambda: deque(maxlen=MAX_EXAMPLES))
        self.flags: dict[int, tuple[int, str]] = {}  # those not yet counted for a broken rule
        self.reviews: dict[int, str] = {}
        self.corrections: dict[int, Correction] = {}
        self.edits: list[TeamEdit] = []
        self._latest_team = team_at_start(pilot)
        self.team = dict(self._latest_team)  # as it started, with everyone who joined it

    def advance(self, head: int) -> None:
        pilot, after = self.pilot, self.position
        through = min(head, after + BATCH_SIZE)
        last = min(through, pilot.end.seq) if pilot.end else through
        if after < last:
            self._count_messages(after, last)
        labels: dict[int, str] = {}
        records = self._rows(after, through).filter(status=Status.RECORD, kind__in=_RECORDS)
        for seq, at, kind, author, ref, body, data in records.order_by("seq").values_list(
            "seq", "at", "kind", "sender", "reply_to", "body", "data"
        ):
            if kind == RECORD_KIND:
                labels |= {int(key): label for key, label in orjson.loads(data)["labels"].items()}
            elif kind in _LATER:
                self._follow_up(kind, ref or 0, at)
            elif seq <= last and at < pilot.until:
                if kind == _EDITED:
                    self._add_edit(TeamEdit(seq, at, author, body, ""), orjson.loads(data))
                else:
                    self._count(MEASURE_BY_RECORD.get(kind, kind), seq, at)
        if pilot.terms.wording:
            self._count_flags(labels, last)
        self.position = max(through, after)

    def _rows(self, after: int, through: int) -> QuerySet[LogRow]:
        return LogRow.objects.filter(team_id=self.pilot.team_id, seq__gt=after, seq__lte=through)

    def _from_agents(self, after: int, through: int) -> QuerySet[LogRow]:
        rows = self._rows(after, through).exclude(status=Status.RECORD)
        return rows.filter(sender_type=MemberType.AGENT, at__lt=self.pilot.until)

    def _count(self, measure: str, seq: int, at: int) -> None:
        key = (self.pilot.round_at(at), measure)
        self.counts[key] += 1
        self.newest[key].append(seq)

    def _count_messages(self, after: int, through: int) -> None:
        pilot, sent = self.pilot, self._from_agents(after, through)
        grouped = sent.values_list(round_number(pilot), "sender", "route")
        for number, sender, route, total in grouped.annotate(total=Count("*")):
            self.counts[max(number, 0), MESSAGES] += total
            self.traffic[max(number, 0), sender, route] += total
        violations = sent.filter(violation__gt="").order_by("seq")
        for seq, at, channel, *details in violations.values_list(
            "seq", "at", "sender_channel", *ViolationKey._fields
        ):
            key = ViolationKey(*details)
            self.violations[pilot.round_at(at), key] += 1
            for measure in measures.measures_for_violation(key.violation, key.kind, channel):
                self._count(measure, seq, at)
        corrections = self._rows(after, through).filter(
            kind=Kind.CORRECTION, status=Status.ACCEPTED, at__lt=pilot.until
        )
        for seq, at in corrections.values_list("seq", "at"):
            self.corrections[seq] = Correction(at)

    def _count_flags(self, labels: dict[int, str], last: int) -> None:
        seqs = list(labels)
        for start in range(0, len(seqs), 1000):
            rows = self._from_agents(self.pilot.id, last).filter(seq__in=seqs[start : start + 1000])
            flagged = rows.values_list("seq", "at", "sender_channel", "violation", "kind")
            for seq, at, channel, violation, kind in flagged:
                measure = measures.measure_for_flag(labels[seq], channel)
                if measure not in measures.measures_for_violation(violation, kind, channel):
                    self.flags[seq] = (self.pilot.round_at(at), measure)

    def _follow_up(self, kind: str, ref: int, at: int) -> None:
        if kind in _REVIEWS:
            self.reviews[ref] = kind.removeprefix("review.")
        elif (correction := self.corrections.get(ref)) and correction.closed_at is None:
            correction.closed_at, correction.withdrawn = at, kind == _WITHDRAWN

    def _add_edit(self, edit: TeamEdit, team: Mapping[str, Any]) -> None:
        self.edits.append(edit._replace(spoils=describe_rule_changes(self._latest_team, team)))
        self._latest_team = team
        self.team["members"] = team["members"] | self.team["members"]
