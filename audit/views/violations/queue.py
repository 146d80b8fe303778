"""/violations/review/: a list of cases beside the one in hand."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from audit.views.violations.address import argument_of, read_argument
from audit.views.violations.wording import MEANINGS, queue_url, range_name, type_name
from audit.violations import cases
from audit.violations.periods import Period
from audit.violations.review import Review, review, why_not_correct, why_not_release
from channels_core.errors import NotFound, Rejected
from channels_core.i18n import translated
from channels_core.log.history import head_seq
from channels_core.schemas import MAX_BATCH
from channels_core.validation import parse, read_json
from web.actions import action, commit
from web.auth import TeamRequest, error_page, team_view
from web.errors import bad_query_page
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows

PAGE = 50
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
    # The list ends where the log did, so that new cases do not move it under the reviewer's hands.
    argument = argument_of(request, before=head_seq(request.actor.team_id) + 1)
    try:
        chosen, _zone = read_argument(cases.Selection, argument)
        cases.check_names(request.roster, chosen.sender, chosen.recipient)
    except Rejected as problem:
        return bad_query_page(request, problem)
    context = {
        "argument": argument,
        "viewer": Viewer.of(request),
        "state": chosen.state,
        "states": [
            (state, label, _url(request.roster.name, chosen, state=state, before=None))
            for state, label in _STATES.items()
        ],
    }
    return render(request, "violations/queue.html", context)


def listed(viewer: Viewer, argument: str) -> Context:
    chosen, zone = read_argument(cases.Selection, argument)
    matching = cases.select(viewer.roster, viewer.actor, chosen.model_copy(update={"before": None}))
    rows = matching.filter(seq__lt=chosen.before or 2**62)
    found = cases.with_messages(viewer.team_id, rows[:PAGE])
    total = rows.count()
    during = ""
    if chosen.since is not None or chosen.until is not None:
        period = Period.between(chosen.since or 0, chosen.until, 0)
        during = f"{range_name(*period, zone)} ({zone})"
    left_out = (chosen.not_to or "").replace(",", ", ")
    filters = [
        (during, {"since": None, "until": None}),
        (chosen.type and type_name(chosen.type), {"type": None}),
        (chosen.sender and _("From %(sender)s") % dict(chosen), {"sender": None}),
        (chosen.recipient and _("To %(recipient)s") % dict(chosen), {"recipient": None}),
        (chosen.not_to and _("Not to %(names)s") % {"names": left_out}, {"not_to": None}),
    ]
    team = viewer.team
    return {
        "cases": [(each, type_name(each.case.type)) for each in found],
        "state": chosen.state,
        "total": total,
        "all": ",".join(map(str, rows.values_list("seq", flat=True)[:MAX_BATCH])),
        "most": min(total, MAX_BATCH),
        "newer": matching.filter(seq__gte=chosen.before or 2**62).count(),
        "newest": _url(team, chosen, before=None),
        "older": _url(team, chosen, before=found[-1].case.seq) if total > len(found) > 0 else "",
        "filters": [
            (text, _url(team, chosen, before=None, **off)) for text, off in filters if text
        ],
    }


def _url(team: str, chosen: cases.Selection, **changes: object) -> str:
    return queue_url(team, **chosen.model_dump(exclude_defaults=True) | changes)


@team_view()
@require_safe
def case_in_context(request: TeamRequest, seq: int) -> HttpResponse:
    viewer = Viewer.of(request)
    try:
        found = cases.one_case(viewer.roster, viewer.actor, seq)
    except NotFound as missing:
        return error_page(request, 404, gettext("Not found"), missing.shown)
    earlier, later = cases.exchange_around(viewer.team_id, found.entry)
    context = {
        "viewer": viewer,
        "found": found,
        "name": type_name(found.case.type),
        "meaning": MEANINGS[found.case.type],
        "rows": message_rows(viewer, [*earlier, found.entry, *later]),
        "no_release": translated(
            why_not_release(viewer.roster, viewer.name, found.case, found.entry)
        ),
        "no_correction": translated(why_not_correct(viewer.roster, viewer.name, found.case)),
    }
    return render(request, "violations/case.html", context)


@action
async def decide(request: TeamRequest) -> None:
    fields = request.POST.dict()
    fields.pop("csrfmiddlewaretoken", None)
    seqs = read_json(f"[{fields.pop('seqs', '')}]")
    await commit(request, review, parse(Review, {**fields, "seqs": seqs}))
