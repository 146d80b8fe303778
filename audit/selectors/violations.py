"""Cases, with their messages and what screening found in them, and the dashboard's counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from audit import schemas
from audit.charts import top_names
from audit.models import CASE_TYPES, Case, Decision
from audit.periods import Period
from audit.projections import sync_cases, unsynced_seqs
from audit.schemas import CaseQuery, PeriodCounts, ReviewCase, TimeRange, TopSender
from audit.selectors.log import get_head
from audit.sql import SeqRange, count_cases_by_type, count_messages, seqs_before
from channels_core.clock import MINUTE
from channels_core.entry import Entry, load_entries
from channels_core.errors import NotFound
from channels_core.i18n import Sentence
from channels_core.log.history import head_seq
from channels_core.models import LogRow, Member
from channels_core.schemas import MAX_BATCH
from channels_core.sql import fetch_entries
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role, Status
from screening import selectors as screening
from screening.models import Finding
from screening.vocabulary import FLAGS, Label

_CONTEXT_RANGE = 20_000  # entries on each side in which to look for the rest of an exchange


class CaseDetail(NamedTuple):
    case: Case
    entry: Entry
    label: str  # screening's flag, which a message that broke a rule may have as well
    sentence: str

    def as_data(self) -> ReviewCase:
        return {
            **self.entry.as_data(),
            "type": self.case.type,
            "label": self.label or None,
            "sentence": self.sentence or None,
            "decision": Decision(self.case.decision),
            "reviewer": self.case.reviewer or None,
            "released_by": self.case.released_by or None,
        }


class QueuePage(NamedTuple):
    cases: list[CaseDetail]
    total: int  # on this page and the older ones
    seqs: list[int]  # as many of those as one review may decide
    newer: int


class ReviewNotes(NamedTuple):
    """What screening and reviewers have made of a message, for its row in a pane."""

    unchecked: bool
    flag: str
    sentence: str
    case: Case | None  # once it has been reviewed

    @property
    def has_notes(self) -> bool:
        return bool(self.flag or self.case)


def list_cases(roster: Roster, actor: Actor, query: CaseQuery, limit: int) -> list[CaseDetail]:
    return _load_details(roster.team_id, _filter_cases(roster, actor, query)[:limit])


def get_case(roster: Roster, actor: Actor, seq: int) -> CaseDetail:
    rows = _filter_cases(roster, actor, CaseQuery(state="all")).filter(seq=seq)
    for detail in _load_details(roster.team_id, rows):
        return detail
    raise case_not_found(seq)


def case_not_found(seq: int) -> NotFound:
    return NotFound(
        Sentence("Message %(seq)s is not a violation or a flagged message of this team.", seq=seq)
    )


def get_queue_page(roster: Roster, actor: Actor, query: CaseQuery, limit: int) -> QueuePage:
    matching = _filter_cases(roster, actor, query.model_copy(update={"before": None}))
    before = query.before or 2**62
    rows, newer = matching.filter(seq__lt=before), matching.filter(seq__gte=before)
    seqs = list(rows.values_list("seq", flat=True)[:MAX_BATCH])
    return QueuePage(_load_details(roster.team_id, rows[:limit]), rows.count(), seqs, newer.count())


def find_case_period(roster: Roster, actor: Actor, query: CaseQuery) -> Period | None:
    """The whole minutes from the first matching case to the last."""
    rows = _filter_cases(roster, actor, query)
    ends = [case.seq for case in (rows.first(), rows.last()) if case]
    minutes = [entry.at // MINUTE for entry in fetch_entries(roster.team_id, ends).values()]
    return Period(min(minutes) * MINUTE, (max(minutes) + 1) * MINUTE) if minutes else None


def count_unreviewed(team_id: int, most: int) -> int:
    """Up to `most`, synced or not. It never waits for the writer, since every page calls it."""
    cases = Case.objects.filter(team_id=team_id).order_by("seq").values_list("seq", flat=True)
    unreviewed = cases.filter(decision=Decision.OPEN)
    if unreviewed[most - 1 : most]:
        return most
    fresh = {seq for seqs in unsynced_seqs(team_id) for seq in seqs[:most]}
    fresh.difference_update(cases.filter(seq__in=fresh))
    return min(len(fresh.union(unreviewed[:most])), most)


def get_review_notes(team_id: int, entries: Sequence[Entry]) -> dict[int, ReviewNotes]:
    """Only for the messages that have something to show."""
    labels = screening.labels_for(team_id, entries)
    flagged = [seq for seq, label in labels.items() if label in FLAGS]
    findings = screening.findings_for(team_id, flagged) if flagged else {}
    cases = {}
    if seqs := [*flagged, *(entry.seq for entry in entries if entry.violation)]:
        rows = Case.objects.filter(team_id=team_id, seq__in=seqs)
        cases = {case.seq: case for case in rows if case.reviewer or case.released_by}
    notes = {}
    for entry in entries:
        finding, unchecked = findings.get(entry.seq), labels.get(entry.seq) is Label.UNCHECKED
        if finding or unchecked or entry.seq in cases:
            notes[entry.seq] = ReviewNotes(unchecked, *_flag(finding, entry), cases.get(entry.seq))
    return notes


def list_exchange(team_id: int, entry: Entry) -> list[Entry]:
    """A message amid what its two members said to each other around it. Oldest first."""
    one, other, seq = entry.sender, entry.recipient, entry.seq
    sides = [
        Q(sender=one, sender_channel=entry.sender_channel, recipient=other),
        Q(recipient=one, recipient_channel=entry.sender_channel, sender=other),
    ]

    def nearest(low: int, high: int, order: str) -> list[Entry]:
        rows = LogRow.objects.filter(team_id=team_id, seq__gt=low, seq__lt=high).order_by(order)
        rows = rows.exclude(status=Status.RECORD)
        return sorted({near for side in sides for near in load_entries(rows.filter(side)[:3])})

    earlier = nearest(seq - _CONTEXT_RANGE, seq, "-seq")[-3:]
    return [*earlier, entry, *nearest(seq, seq + _CONTEXT_RANGE, "seq")[:2]]


def check_member_names(roster: Roster, *names: str) -> None:
    """A misspelt name must not look like a clean record. A former member's is fine."""
    for name in set(filter(None, names)) - roster.spec.members.keys():
        if not Member.objects.filter(team_id=roster.team_id, name=name).exists():
            roster.member(name)  # raises, listing the valid names


def find_seq_range(team_id: int, times: TimeRange) -> SeqRange:
    ends = [times.since or 0, 2**62 if times.until is None else times.until]
    after, through = seqs_before(team_id, ends, head_seq(team_id))
    return after, through


def _filter_cases(roster: Roster, actor: Actor, query: CaseQuery) -> QuerySet[Case]:
    """Newest first."""
    roster.admit(actor, Role.VIEWER)
    check_member_names(roster, query.sender, query.recipient)
    sync_cases(roster.team_id)
    exact = query.model_dump(include={"type", "sender", "recipient"}, exclude_defaults=True)
    rows = Case.objects.filter(team_id=roster.team_id, **exact)
    if query.is_bounded:
        after, through = find_seq_range(roster.team_id, query)
        rows = rows.filter(seq__gt=after, seq__lte=through)
    if query.before:
        rows = rows.filter(seq__lt=query.before)
    if query.not_to:
        rows = rows.exclude(recipient__in=query.not_to.split(","))
    if query.state == "counted":
        rows = rows.exclude(decision=Decision.DISMISSED)
    elif query.state != "all":
        rows = rows.filter(decision=query.state)
    return rows.order_by("-seq")


def _load_details(team_id: int, rows: Iterable[Case]) -> list[CaseDetail]:
    cases = {case.seq: case for case in rows}
    entries, findings = fetch_entries(team_id, cases), screening.findings_for(team_id, cases)
    return [
        CaseDetail(case, entries[seq], *_flag(findings.get(seq), entries[seq]))
        for seq, case in cases.items()
        if seq in entries  # unless pruned meanwhile
    ]


def _flag(finding: Finding | None, entry: Entry) -> tuple[str, str]:
    """Screening's label, and the sentence that earned it."""
    if finding is None:
        return "", ""
    return finding.label, "" if entry.redacted else finding.sentence(entry.body)


def summarise_violations(
    roster: Roster, actor: Actor, period: Period, zone: tzinfo, type: str = "", sender: str = ""
) -> schemas.ViolationSummary:
    """Cases dismissed as false positives are in no count but `dismissed`."""
    roster.admit(actor, Role.VIEWER)
    check_member_names(roster, sender)
    head = get_head(roster.team_id)  # first, so that every entry up to it gets its case
    sync_cases(roster.team_id)
    counts = _count_violations(roster.team_id, *head, period, zone, type, sender)
    state = schemas.ScreeningState(*screening.status(), *screening.backlog(roster.team_id))
    return schemas.ViolationSummary(**vars(counts), screening=state)


# Flags and decisions move the head too, so an open page of a quiet team costs next to nothing.
@lru_cache(32)
def _count_violations(
    team_id: int, head: int, hash: str, period: Period, zone: tzinfo, type: str, sender: str
) -> schemas.ViolationCounts:
    times = [period.before.since, *period.edges(zone)]
    seqs = seqs_before(team_id, times, head)
    ranges = list(pairwise(seqs))
    by_type = count_cases_by_type(team_id, ranges, [type] if type else CASE_TYPES, sender)
    before, *bars = map(_period_counts, pairwise(times), count_messages(team_id, ranges), by_type)
    totals = sum((Counter(bar.types) for bar in bars), Counter[str]())
    types = {name: totals[name] for name in CASE_TYPES if totals[name]}

    filters = {name: value for name, value in (("type", type), ("sender", sender)) if value}
    cases = Case.objects.filter(team_id=team_id, **filters)
    within = {"seq__gt": seqs[1], "seq__lte": seqs[-1]}
    counted = cases.exclude(decision=Decision.DISMISSED)
    senders = dict(counted.filter(**within).values_list("sender").annotate(n=Count("*")))
    names = top_names(senders)
    theirs = counted.filter(sender__in=names)
    earlier = theirs.filter(seq__gt=seqs[0], seq__lte=seqs[1])
    had = dict(earlier.values_list("sender").annotate(n=Count("*")))
    top = {name: TopSender(name, senders[name], had.get(name, 0), {}) for name in names}
    by_pair = theirs.filter(**within).values_list("sender", "recipient").annotate(n=Count("*"))
    for name, recipient, total in by_pair:
        top[name].recipients[recipient] = total
    unchecked = Finding.objects.filter(team_id=team_id, label=Label.UNCHECKED)
    return schemas.ViolationCounts(
        whole=_period_counts(period, sum(bar.messages for bar in bars), types),
        before=before,
        comparable=bool(fetch_entries(team_id, seqs[:1])),
        bars=bars,
        offenders=list(top.values()),
        senders=len(senders),
        unreviewed=cases.filter(decision=Decision.OPEN, **within).count(),
        dismissed=cases.filter(decision=Decision.DISMISSED, type__in=CASE_TYPES, **within).count(),
        unscreenable=unchecked.filter(**within).count(),
    )


def _period_counts(period: tuple[int, int], messages: int, types: dict[str, int]) -> PeriodCounts:
    total = sum(types.values())
    rate = 1000 * total / messages if messages else None
    return PeriodCounts(*period, messages, types, total, rate)
