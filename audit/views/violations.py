"""The violations dashboard, the review queue, and rule replay for the settings pages."""

from typing import Literal, get_args
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from audit import charts
from audit.labels import TYPE_DESCRIPTIONS, describe_trend, range_label, type_label
from audit.models import CASE_TYPES
from audit.periods import Period
from audit.schemas import CaseFilter, CaseQuery, Review
from audit.selectors import violations
from audit.selectors.replay import replay_rules
from audit.services.review import review_cases, why_not_release, why_not_steer
from audit.views.query_strings import parse_region_argument, region_argument, review_url
from channels_core.errors import NotFound, Rejected
from channels_core.i18n import translated
from channels_core.log.history import head_seq
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.spec import TeamSpec, fold_name
from channels_core.validation import parse, read_duration, read_json, write_duration
from web.actions import action, commit
from web.auth import TeamRequest, error_page, team_view
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows
from web.pages import bad_query_page

_Preset = Literal["1h", "6h", "24h", "7d", "30d", "90d"]
_LATEST = 5
_PAGE_SIZE = 50
_STATES = {
    "open": _("Unreviewed"),
    "confirmed": pgettext_lazy("review", "Confirmed"),
    "corrected": pgettext_lazy("review", "Corrected"),
    "released": pgettext_lazy("review", "Released"),
    "dismissed": _("False positives"),
    "counted": _("All except false positives"),
}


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
        query, _zone = parse_region_argument(DashboardQuery, argument)
        violations.check_member_names(request.roster, query.sender)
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
    summary = violations.summarise_violations(viewer.roster, viewer.actor, period, zone, **filters)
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
        other = violations.find_case_period(viewer.roster, viewer.actor, counted)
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
            for each in violations.list_cases(viewer.roster, viewer.actor, in_period, _LATEST)
        ],
    }


@team_view()
@require_safe
def queue_page(request: TeamRequest) -> HttpResponse:
    # The list ends where the log did, so that new cases do not move it during a review.
    argument = region_argument(request, before=head_seq(request.actor.team_id) + 1)
    try:
        query, _zone = parse_region_argument(CaseQuery, argument)
        violations.check_member_names(request.roster, query.sender, query.recipient)
    except Rejected as problem:
        return bad_query_page(request, problem)
    viewer = Viewer.of(request)
    states = [(state, name, _url(viewer, query, state=state)) for state, name in _STATES.items()]
    context = {"argument": argument, "viewer": viewer, "state": query.state, "states": states}
    return render(request, "violations/queue.html", context)


def queue_region(viewer: Viewer, argument: str) -> Context:
    query, zone = parse_region_argument(CaseQuery, argument)
    page, total, seqs, newer = violations.get_queue_page(
        viewer.roster, viewer.actor, query, _PAGE_SIZE
    )
    during = ""
    if query.is_bounded:
        during = f"{range_label(*Period.between(query.since or 0, query.until, 0), zone)} ({zone})"
    left_out = query.not_to.replace(",", ", ")
    filters = [
        (during, {"since": None, "until": None}),
        (query.type and type_label(query.type), {"type": None}),
        (query.sender and _("From %(sender)s") % dict(query), {"sender": None}),
        (query.recipient and _("To %(recipient)s") % dict(query), {"recipient": None}),
        (query.not_to and _("Not to %(names)s") % {"names": left_out}, {"not_to": None}),
    ]
    return {
        "cases": [(each, type_label(each.case.type)) for each in page],
        "state": query.state,
        "total": total,
        "all": ",".join(map(str, seqs)),
        "most": len(seqs),
        "newer": newer,
        "newest": _url(viewer, query),
        "older": _url(viewer, query, before=page[-1].case.seq) if total > len(page) > 0 else "",
        "filters": [(text, _url(viewer, query, **without)) for text, without in filters if text],
    }


def _url(viewer: Viewer, query: CaseQuery, **changes: object) -> str:
    """The first page of this query, with these changes."""
    fields = query.model_dump(exclude_defaults=True, exclude={"before"})
    return review_url(viewer.team, **fields | changes)


@team_view()
@require_safe
def case_detail(request: TeamRequest, seq: int) -> HttpResponse:
    viewer, roster = Viewer.of(request), request.roster
    try:
        found = violations.get_case(roster, viewer.actor, seq)
    except NotFound as missing:
        return error_page(request, 404, gettext("Not found"), missing.shown)
    context = {
        "viewer": viewer,
        "found": found,
        "name": type_label(found.case.type),
        "meaning": TYPE_DESCRIPTIONS[found.case.type],
        "rows": message_rows(viewer, violations.list_exchange(viewer.team_id, found.entry)),
        "no_release": translated(why_not_release(roster, viewer.name, found.case, found.entry)),
        "no_correction": translated(why_not_steer(roster, viewer.name, found.case.sender)),
    }
    return render(request, "violations/case.html", context)


@action
async def decide_cases(request: TeamRequest) -> None:
    fields = request.POST.dict()
    fields.pop("csrfmiddlewaretoken", None)
    seqs = read_json(f"[{fields.pop('seqs', '')}]")
    await commit(request, review_cases, parse(Review, {**fields, "seqs": seqs}))


def replay_edit(roster: Roster, actor: Actor, proposed: TeamSpec) -> Context:
    result = replay_rules(roster, actor, proposed)
    changes = [(change, result.examples[change.example]) for change in result.changes]
    return {"result": result, "changes": changes}
