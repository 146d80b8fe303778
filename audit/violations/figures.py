"""The dashboard's numbers. Cases dismissed as false alarms are in none but `dismissed`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import Count

from audit.models import Case
from audit.violations.cases import TYPES, Decision, check_names
from audit.violations.filing import catch_up
from audit.violations.periods import Period, seqs_before
from channels_core import sql
from channels_core.models import Head
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role
from screening.models import Finding
from screening.vocabulary import Label

MOST_MEMBERS = 12  # on each side of the heat map

_SPANS = "WITH spans(bar, low, high) AS (VALUES {spans})"
_IN_SPAN = "team_id = %s AND seq > low AND seq <= high"


class Bar(NamedTuple):
    since: int
    until: int
    messages: int  # the whole team's, refused ones included
    types: dict[str, int]

    @property
    def total(self) -> int:
        return sum(self.types.values())

    @property
    def rate(self) -> float | None:
        """Per 1,000 messages."""
        return 1000 * self.total / self.messages if self.messages else None

    def as_data(self) -> dict[str, Any]:
        return self._asdict() | {"total": self.total, "rate": self.rate}


class Offender(NamedTuple):
    sender: str
    total: int
    before: int
    recipients: dict[str, int]


class Figures(NamedTuple):
    whole: Bar
    before: Bar
    comparable: bool  # whether the log reaches back over all of the period before
    bars: list[Bar]
    offenders: list[Offender]  # those with the most, most first
    senders: int
    unreviewed: int
    dismissed: int
    unscreenable: int  # the whole team's messages that screening had to pass over


def figures(
    roster: Roster, actor: Actor, period: Period, zone: tzinfo, type: str = "", sender: str = ""
) -> Figures:
    roster.admit(actor, Role.VIEWER)
    check_names(roster, sender)
    # The head first, so that everything up to it is filed.
    head, hash = Head.objects.values_list("seq", "hash").get(pk=roster.team_id)
    catch_up(roster.team_id)
    return _figures(roster.team_id, head, bytes(hash), period, zone, type, sender)


# Flags and decisions move the head too, so an open page of a quiet team costs next to nothing.
@lru_cache(32)
def _figures(
    team_id: int, head: int, hash: bytes, period: Period, zone: tzinfo, type: str, sender: str
) -> Figures:
    times = [period.before.since, *period.edges(zone)]
    seqs = seqs_before(team_id, times, head)
    spans = list(pairwise(seqs))
    counts = _by_span_and_type(team_id, spans, [type] if type else TYPES, sender)
    before, *bars = (
        Bar(*ends, messages, types)
        for ends, messages, types in zip(
            pairwise(times), _messages(team_id, spans), counts, strict=True
        )
    )
    types: Counter[str] = sum((Counter(bar.types) for bar in bars), Counter())
    whole = Bar(
        *period, sum(bar.messages for bar in bars), {t: types[t] for t in TYPES if types[t]}
    )

    narrowed = {name: value for name, value in (("type", type), ("sender", sender)) if value}
    cases = Case.objects.filter(team_id=team_id, **narrowed)
    within = {"seq__gt": seqs[1], "seq__lte": seqs[-1]}
    counted = cases.exclude(decision=Decision.DISMISSED)
    senders = dict(counted.filter(**within).values_list("sender").annotate(n=Count("*")))
    worst = most(senders)
    theirs = counted.filter(sender__in=worst)
    earlier = theirs.filter(seq__gt=seqs[0], seq__lte=seqs[1])
    had = dict(earlier.values_list("sender").annotate(n=Count("*")))
    pairs: dict[str, dict[str, int]] = {name: {} for name in worst}
    by_pair = theirs.filter(**within).values_list("sender", "recipient").annotate(n=Count("*"))
    for name, recipient, total in by_pair:
        pairs[name][recipient] = total
    return Figures(
        whole,
        before,
        bool(sql.fetch_entries(team_id, seqs[:1])),
        bars,
        [Offender(name, senders[name], had.get(name, 0), pairs[name]) for name in worst],
        len(senders),
        cases.filter(decision=Decision.OPEN, **within).count(),
        cases.filter(decision=Decision.DISMISSED, type__in=TYPES, **within).count(),
        Finding.objects.filter(team_id=team_id, label=Label.UNCHECKED, **within).count(),
    )


def most(counts: dict[str, int]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))[:MOST_MEMBERS]


def _with_spans(spans: Iterable[tuple[int, int]]) -> str:
    rows = (f"({bar:d}, {low:d}, {high:d})" for bar, (low, high) in enumerate(spans))
    return _SPANS.format(spans=",".join(rows))


def _messages(team_id: int, spans: Sequence[tuple[int, int]]) -> list[int]:
    """`seq` has no gaps, so only the records need counting."""
    records = f"SELECT COUNT(*) FROM log WHERE {_IN_SPAN} AND status = 'record'"
    query = f"{_with_spans(spans)} SELECT high - low - ({records}) FROM spans ORDER BY bar"
    return [messages for (messages,) in sql.run(query, team_id)]


def _by_span_and_type(
    team_id: int, spans: Sequence[tuple[int, int]], types: list[str], sender: str
) -> list[dict[str, int]]:
    # A count along the index for each, where GROUP BY would sort every case.
    one = (
        f"(SELECT COUNT(*) FROM review_case WHERE {_IN_SPAN} AND type = %s "
        f"AND decision <> 'dismissed'{' AND sender = %s' if sender else ''})"
    )
    values = [value for type in types for value in (team_id, type, *filter(None, [sender]))]
    query = f"{_with_spans(spans)} SELECT {', '.join([one] * len(types))} FROM spans ORDER BY bar"
    return [
        {type: total for type, total in zip(types, row, strict=True) if total}
        for row in sql.run(query, *values)
    ]
