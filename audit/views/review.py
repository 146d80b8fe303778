"""/violations/review/: a list of cases beside the selected one."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from audit.labels import TYPE_DESCRIPTIONS, range_label, type_label
from audit.periods import Period
from audit.schemas.violations import CaseQuery, Review
from audit.selectors.cases import check_member_names, get_case, get_queue_page, list_exchange
from audit.services.review import review_cases, why_not_release, why_not_steer
from audit.views.base import parse_region_argument, region_argument, review_url
from channels_core.errors import NotFound, Rejected
from channels_core.i18n import translated
from channels_core.log.history import head_seq
from channels_core.validation import parse, read_json
from web.actions import action, commit
from web.auth import TeamRequest, error_page, team_view
from web.errors import bad_query_page
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows

_PAGE_SIZE = 50
_STATES = {
    "open": _("Unreviewed"),
    "confirmed": pgettext_lazy("review", "Confirmed"),
    "corrected": pgettext_lazy("review", "Corrected"),
    "released": pgettext_lazy("review", "Released"),
    "dismissed": _("False alarms"),
    "counted": _("All but false alarms"),
}


@team_view()
@require_safe
def queue_page(request: TeamRequest) -> HttpResponse:
    # The list ends where the log did, so that new cases do not move it during a review.
    argument = region_argument(request, before=head_seq(request.actor.team_id) + 1)
    try:
        query, _zone = parse_region_argument(CaseQuery, argument)
        check_member_names(request.roster, query.sender, query.recipient)
    except Rejected as problem:
        return bad_query_page(request, problem)
    viewer = Viewer.of(request)
    states = [(state, name, _url(viewer, query, state=state)) for state, name in _STATES.items()]
    context = {"argument": argument, "viewer": viewer, "state": query.state, "states": states}
    return render(request, "violations/queue.html", context)


def queue_region(viewer: Viewer, argument: str) -> Context:
    query, zone = parse_region_argument(CaseQuery, argument)
    cases, total, seqs, newer = get_queue_page(viewer.roster, viewer.actor, query, _PAGE_SIZE)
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
        "cases": [(each, type_label(each.case.type)) for each in cases],
        "state": query.state,
        "total": total,
        "all": ",".join(map(str, seqs)),
        "most": len(seqs),
        "newer": newer,
        "newest": _url(viewer, query),
        "older": _url(viewer, query, before=cases[-1].case.seq) if total > len(cases) > 0 else "",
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
        found = get_case(roster, viewer.actor, seq)
    except NotFound as missing:
        return error_page(request, 404, gettext("Not found"), missing.shown)
    context = {
        "viewer": viewer,
        "found": found,
        "name": type_label(found.case.type),
        "meaning": TYPE_DESCRIPTIONS[found.case.type],
        "rows": message_rows(viewer, list_exchange(viewer.team_id, found.entry)),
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
