"""Alerts and notifications, newest first, a page at a time."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from alerts import selectors
from alerts.views.incidents import describe_incident
from alerts.views.wording import held_back
from channels_core.errors import Invalid
from channels_core.log.chain import REDACTED
from channels_core.validation import parse
from web.auth import TeamRequest, team_view
from web.errors import bad_query_page
from web.live.regions import Context, Viewer

PAGE = 50


def _paged(request: TeamRequest, model: type[selectors.Page], template: str) -> HttpResponse:
    given = {name: value for name, value in request.GET.dict().items() if value}
    try:
        query = parse(model, given)
    except Invalid as problem:
        return bad_query_page(request, problem)
    return render(request, template, {"query": query, "argument": urlencode(given)})


@team_view()
@require_safe
def history_page(request: TeamRequest) -> HttpResponse:
    return _paged(request, selectors.AlertQuery, "alerts/history.html")


@team_view()
@require_safe
def notifications_page(request: TeamRequest) -> HttpResponse:
    return _paged(request, selectors.Page, "alerts/notifications.html")


def _page_of(found: list[Context], given: dict[str, Any]) -> Context:
    rest = {name: value for name, value in given.items() if name != "before"}
    return {
        "found": found[:PAGE],
        "newest": f"?{urlencode(rest)}" if "before" in given else None,
        "older": f"?{urlencode(rest | {'before': found[PAGE - 1]['id']})}"
        if found[PAGE:]
        else None,
    }


def listed(viewer: Viewer, argument: str) -> Context:
    given = dict(parse_qsl(argument))
    query = parse(selectors.AlertQuery, given | {"limit": PAGE + 1})
    found = selectors.list_alerts(viewer.roster, viewer.actor, query)
    for alert in found:
        alert["held_back"] = held_back(alert["waits_for"])
        words = (alert[name] for name in ("body", "labels", "path", "url"))
        alert["redacted"] = alert["title"] == REDACTED and not any(words)
        # A label named "items" would hide the method from a template.
        alert["labels"] = list(alert["labels"].items())
    item = describe_incident(viewer, query.incident) if query.incident else None
    return _page_of(found, given) | {"item": item}


def told(viewer: Viewer, argument: str) -> Context:
    given = dict(parse_qsl(argument))
    query = parse(selectors.NotificationQuery, {"before": given.get("before"), "limit": PAGE + 1})
    return _page_of(selectors.list_notifications(viewer.roster, viewer.actor, query), given)
