"""The dashboard's numbers. Cases dismissed as false positives are in none but `dismissed`."""

from collections import Counter
from datetime import tzinfo
from functools import lru_cache
from itertools import pairwise

from django.db.models import Count

from audit.charts import top_names
from audit.models import CASE_TYPES, Case, Decision
from audit.periods import Period
from audit.projections.cases import sync_cases
from audit.schemas import violations as schemas
from audit.selectors.cases import check_member_names
from audit.selectors.log import get_head
from audit.sql.violations import count_cases_by_type, count_messages, seqs_before
from channels_core.sql import fetch_entries
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role
from screening import selectors as screening
from screening.models import Finding
from screening.vocabulary import Label


def summarise_violations(
    roster: Roster, actor: Actor, period: Period, zone: tzinfo, type: str = "", sender: str = ""
) -> schemas.ViolationSummary:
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
    top = {name: schemas.TopSender(name, senders[name], had.get(name, 0), {}) for name in names}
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


def _period_counts(
    period: tuple[int, int], messages: int, types: dict[str, int]
) -> schemas.PeriodCounts:
    total = sum(types.values())
    rate = 1000 * total / messages if messages else None
    return schemas.PeriodCounts(*period, messages, types, total, rate)
