"""Counting a pilot's entries, a bounded step at a time.

Everything comes from the log, flags and reviewers' decisions included, so the chain covers it.
A live page keeps a ledger and adds what is new. A verdict starts a new one.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from typing import Any

import orjson

from channels_core import sql
from screening.vocabulary import RECORD_KIND
from trials.pilots.measures import (
    MEASURE_BY_RECORD,
    MESSAGES,
    ViolationKey,
    measure_for_flag,
    measures_for_violation,
)
from trials.pilots.team_edits import TeamEdit, describe_rule_changes
from trials.schemas.pilots import Pilot
from trials.selectors.pilots import team_at_start
from trials.verdicts.decision import FAILED_TURN

BATCH_SIZE = 25_000  # entries
MAX_EXAMPLES = 3
_ACKNOWLEDGED = ("message.acknowledged", "message.answered")
_WITHDRAWN, _EDITED = "correction.withdrawn", "team.changed"
_REVIEWS = [f"review.{each}" for each in ("confirmed", "dismissed", "corrected", "reopened")]
# These may come after the period, about a message within it.
_LATER = [RECORD_KIND, *_ACKNOWLEDGED, _WITHDRAWN, *_REVIEWS]
_RECORDS = [*_LATER, *MEASURE_BY_RECORD, FAILED_TURN, _EDITED]

_SPAN = "FROM log WHERE team_id = %s AND seq > %s AND seq <= %s"
_BY_AGENTS = "status <> 'record' AND sender_type = 'agent' AND at < %s"
_TRAFFIC = f"SELECT (at - %s) * %s / %s, sender, route, COUNT(*) {_SPAN} AND {_BY_AGENTS}"
_BREACHES = (
    "SELECT seq, at, sender_channel, violation, route, kind, sender, recipient "
    f"{_SPAN} AND violation > '' AND {_BY_AGENTS} ORDER BY seq"
)
_CORRECTIONS = f"SELECT seq, at {_SPAN} AND kind = 'correction' AND status = 'accepted' AND at < %s"
_FLAGGED = f"SELECT seq, at, sender_channel, violation, kind {_SPAN} AND {_BY_AGENTS} AND seq IN "


@dataclass
class Correction:
    sent_at: int
    closed_at: int | None = None
    withdrawn: bool = False


class PilotCounters:
    """Its counts are keyed by the round first."""

    def __init__(self, pilot: Pilot) -> None:
        self.pilot = pilot
        self.read = pilot.id
        self.counts: Counter[tuple[int, str]] = Counter()
        self.traffic: Counter[tuple[int, str, str]] = Counter()  # by sender and route
        self.breaches: Counter[tuple[int, ViolationKey]] = Counter()
        self.newest: dict[tuple[int, str], deque[int]] = defaultdict(
            lambda: deque(maxlen=MAX_EXAMPLES)
        )
        self.flags: dict[int, tuple[int, str]] = {}  # those not yet counted for a broken rule
        self.reviews: dict[int, str] = {}
        self.corrections: dict[int, Correction] = {}
        self.edits: list[TeamEdit] = []
        self._team = team_at_start(pilot)
        # The team as it started, with everyone who joined it.
        self.team: dict[str, Any] = self._team | {"members": dict(self._team["members"])}

    def advance(self, head: int) -> None:
        pilot, after = self.pilot, self.read
        through = min(head, after + BATCH_SIZE)
        last = min(through, pilot.end.seq) if pilot.end else through
        span = (pilot.team_id, after, last, pilot.until)
        if after < last:
            self._count_messages(span)
        labels: dict[int, str] = {}
        for seq, at, kind, author, ref, body, data in sql.run(
            f"SELECT seq, at, kind, sender, reply_to, body, data {_SPAN} AND status = 'record' "
            f"AND kind IN ({sql.placeholders(_RECORDS)}) ORDER BY seq",
            *(pilot.team_id, after, through, *_RECORDS),
        ):
            if kind == RECORD_KIND:
                labels |= {int(key): label for key, label in orjson.loads(data)["labels"].items()}
            elif kind in _LATER:
                self._follow_up(kind, ref, at)
            elif seq <= last and at < pilot.until:
                if kind == _EDITED:
                    self._edited(TeamEdit(seq, at, author, body, ""), orjson.loads(data))
                else:
                    self._count(MEASURE_BY_RECORD.get(kind, kind), seq, at)
        if pilot.terms.wording:
            self._count_flags(labels, last)
        self.read = max(through, after)

    def _count(self, measure: str, seq: int, at: int) -> None:
        key = (self.pilot.round_at(at), measure)
        self.counts[key] += 1
        self.newest[key].append(seq)

    def _count_messages(self, span: tuple[int, ...]) -> None:
        pilot = self.pilot
        rounds = (pilot.since, pilot.terms.rounds, pilot.terms.period)
        for number, sender, route, total in sql.run(f"{_TRAFFIC} GROUP BY 1, 2, 3", *rounds, *span):
            self.counts[max(number, 0), MESSAGES] += total
            self.traffic[max(number, 0), sender, route] += total
        for seq, at, channel, *details in sql.run(_BREACHES, *span):
            breach = ViolationKey(*details)
            self.breaches[pilot.round_at(at), breach] += 1
            for measure in measures_for_violation(breach.violation, breach.kind, channel):
                self._count(measure, seq, at)
        self.corrections |= {seq: Correction(at) for seq, at in sql.run(_CORRECTIONS, *span)}

    def _count_flags(self, labels: dict[int, str], last: int) -> None:
        pilot, seqs = self.pilot, list(labels)
        span = (pilot.team_id, pilot.id, last, pilot.until)
        for some in (seqs[start : start + 1000] for start in range(0, len(seqs), 1000)):
            flagged = sql.run(f"{_FLAGGED}({sql.placeholders(some)})", *span, *some)
            for seq, at, channel, violation, kind in flagged:
                measure = measure_for_flag(labels[seq], channel)
                if measure not in measures_for_violation(violation, kind, channel):
                    self.flags[seq] = (pilot.round_at(at), measure)

    def _follow_up(self, kind: str, ref: int, at: int) -> None:
        if kind in _REVIEWS:
            self.reviews[ref] = kind.removeprefix("review.")
        elif (correction := self.corrections.get(ref)) and correction.closed_at is None:
            correction.closed_at, correction.withdrawn = at, kind == _WITHDRAWN

    def _edited(self, edit: TeamEdit, team: dict[str, Any]) -> None:
        self.edits.append(edit._replace(spoils=describe_rule_changes(self._team, team)))
        self._team = team
        self.team["members"] = team["members"] | self.team["members"]
