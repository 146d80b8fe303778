"""/violations/: what broke the rules or was flagged, over a range of time."""

from typing import Literal, get_args
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from audit import charts
from audit.labels import TYPE_DESCRIPTIONS, describe_trend, range_label, type_label
from audit.models import CASE_TYPES
from audit.periods import Period
from audit.schemas.violations import CaseFilter, CaseQuery
from audit.selectors.cases import check_member_names, find_case_period, list_cases
from audit.selectors.dashboard import summarise_violations
from audit.views.base import parse_region_argument, region_argument, review_url
from channels_core.errors import Rejected
from channels_core.teams.spec import fold_name
from channels_core.validation import read_duration, write_duration
from web.auth import TeamRequest, team_view
from web.errors import bad_query_page
from web.live.regions import Context, Viewer

_Preset = Literal["1h", "6h", "24h", "7d", "30d", "90d"]
_LATEST = 5


class DashboardQuery(CaseFilter):
    last: _Preset = "24h"

    @property
    def period(self) -> Period:
        return Period.between(self.since, self.until, read_duration(self.last))


@team_view()
@require_safe
def dashboard_page(request: TeamRequest) -> HttpResponse:
    argument = region_argument(request)
    try:
        query, _ = parse_region_argument(DashboardQuery, argument)
        check_member_names(request.roster, query.sender)
    except Rejected as problem:
        return bad_query_page(request, problem)
    filters = query.model_dump(include={"type", "sender"}, exclude_defaults=True)
    context = {
        "argument": argument,
        "query": query,
        "period": query.period,
        "custom": query.is_bounded,
        "presets": {last: urlencode({"last": last, **filters}) for last in get_args(_Preset)},
        "types": {type: type_label(type) for type in CASE_TYPES},
        "senders": sorted({*request.roster.spec.members, query.sender} - {""}, key=fold_name),
    }
    return render(request, "violations/page.html", context)


def dashboard_region(viewer: Viewer, argument: str) -> Context:
    query, zone = parse_region_argument(DashboardQuery, argument)
    period, filters = query.period, {"type": query.type, "sender": query.sender}
    summary = summarise_violations(viewer.roster, viewer.actor, period, zone, **filters)
    whole, before = summary.whole, summary.before
    counted = CaseQuery(state="counted").model_copy(update=filters)

    def link(state: str = "counted", during: Period | None = period, **other: str) -> str:
        times = during._asdict() if during else {}
        return review_url(viewer.team, state=state, **times, **filters | other)

    context = {
        "summary": summary,
        "screening": summary.screening,
        "range": range_label(*period, zone),
        "range_before": range_label(*period.before, zone) if period.before.since > 0 else "",
        "zone": str(zone),
        "step": write_duration(period.step),
        "change": describe_trend(whole.total, before.total),
        "rate_change": describe_trend(whole.rate or 0, before.rate or 0),
        "links": {state: link(state) for state in ("counted", "open", "dismissed")}
        | {"before": link(during=Period(max(period.before.since, 0), max(period.since, 1)))},
    }
    if not whole.total:
        other = find_case_period(viewer.roster, viewer.actor, counted)
        return context | {"elsewhere": other and urlencode(other._asdict() | filters)}
    in_period = counted.model_copy(update=period._asdict())
    return context | {
        "over_time": charts.count_chart(summary, zone, link(during=None, type="")),
        "rates": charts.rate_chart(summary, zone, link(during=None)),
        "heat": charts.heat_map(summary.offenders, link(sender="")),
        "types": [
            {"type": type, "name": type_label(type), "meaning": TYPE_DESCRIPTIONS[type], "total": n}
            | {"url": link(type=type), "change": describe_trend(n, before.types.get(type, 0))}
            for type, n in whole.types.items()
        ],
        "offenders": [
            {"name": each.sender, "total": each.total, "url": link(sender=each.sender)}
            | {"change": describe_trend(each.total, each.before)}
            | {"width": f"{max(100 * each.total / summary.offenders[0].total, 1):.1f}%"}
            for each in summary.offenders
        ],
        "latest": [
            (each, type_label(each.case.type), f"{link()}#{each.case.seq}")
            for each in list_cases(viewer.roster, viewer.actor, in_period, _LATEST)
        ],
    }
