"""/violations/: what broke the rules or was flagged, over a range of time."""

from functools import partial
from typing import Literal, get_args
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from audit.views.violations import charts
from audit.views.violations.address import argument_of, read_argument
from audit.views.violations.wording import MEANINGS, change, queue_url, range_name, type_name
from audit.violations import cases
from audit.violations.figures import figures
from audit.violations.periods import Period
from channels_core.errors import Rejected
from channels_core.teams.spec import fold_name
from channels_core.validation import read_duration, write_duration
from screening import selectors as screening_selectors
from web.auth import TeamRequest, team_view
from web.errors import bad_query_page
from web.live.regions import Context, Viewer

_Preset = Literal["1h", "6h", "24h", "7d", "30d", "90d"]
_LATEST = 5


class Shown(cases.Scope):
    last: _Preset = "24h"

    @property
    def period(self) -> Period:
        return Period.between(self.since, self.until, read_duration(self.last))


@team_view()
@require_safe
def dashboard_page(request: TeamRequest) -> HttpResponse:
    argument = argument_of(request)
    try:
        shown, _ = read_argument(Shown, argument)
        cases.check_names(request.roster, shown.sender)
    except Rejected as problem:
        return bad_query_page(request, problem)
    narrowed = shown.model_dump(include={"type", "sender"}, exclude_defaults=True)
    context = {
        "argument": argument,
        "shown": shown,
        "period": shown.period,
        "custom": shown.since is not None or shown.until is not None,
        "presets": {last: urlencode({"last": last, **narrowed}) for last in get_args(_Preset)},
        "types": {type: type_name(type) for type in cases.TYPES},
        "senders": sorted({*request.roster.spec.members, shown.sender} - {""}, key=fold_name),
    }
    return render(request, "violations/page.html", context)


def dashboard(viewer: Viewer, argument: str) -> Context:
    shown, zone = read_argument(Shown, argument)
    period, narrowed = shown.period, {"type": shown.type, "sender": shown.sender}
    found = figures(viewer.roster, viewer.actor, period, zone, **narrowed)
    whole, before = found.whole, found.before
    selection = cases.Selection(state="counted").model_copy(update=period._asdict() | narrowed)
    latest = cases.select(viewer.roster, viewer.actor, selection)[:_LATEST]

    def link(state: str = "counted", during: Period = period, **other: str) -> str:
        return queue_url(viewer.team, state=state, **during._asdict(), **narrowed | other)

    context = {
        "found": found,
        "range": range_name(*period, zone),
        "range_before": range_name(*period.before, zone) if period.before.since > 0 else "",
        "zone": str(zone),
        "step": write_duration(period.step),
        "change": change(whole.total, before.total),
        "rate_change": change(whole.rate or 0, before.rate or 0),
        "links": {state: link(state) for state in ("counted", "open", "dismissed")}
        | {"before": link(during=Period(max(period.before.since, 0), max(period.since, 1)))},
        "screening": screening_selectors.status(),
        "backlog": screening_selectors.backlog(viewer.team_id),
    }
    if not whole.total:
        ever = selection.model_copy(update={"since": None, "until": None})
        other = cases.period_of(viewer.team_id, cases.select(viewer.roster, viewer.actor, ever))
        return context | {"elsewhere": other and urlencode(other._asdict() | narrowed)}
    any_time = partial(queue_url, viewer.team, state="counted")
    return context | {
        "over_time": charts.over_time(found, zone, any_time(sender=shown.sender)),
        "rates": charts.rate_over_time(found, zone, any_time(**narrowed)),
        "heat": charts.heat_map(found, link(sender="")),
        "types": [
            {"type": type, "name": type_name(type), "meaning": MEANINGS[type], "total": total}
            | {"url": link(type=type), "change": change(total, before.types.get(type, 0))}
            for type, total in whole.types.items()
        ],
        "offenders": [
            {"name": each.sender, "total": each.total, "url": link(sender=each.sender)}
            | {"change": change(each.total, each.before)}
            | {"width": f"{max(100 * each.total / found.offenders[0].total, 1):.1f}%"}
            for each in found.offenders
        ],
        "latest": [
            (each, type_name(each.case.type), f"{link()}#{each.case.seq}")
            for each in cases.with_messages(viewer.team_id, latest)
        ],
    }
