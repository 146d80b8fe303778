"""Alerts and notifications, newest first, a page at a time."""

from collections.abc import Mapping, Sequence
from urllib.parse import parse_qsl, urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from alerts import schemas
from alerts.selectors.alerts import list_alerts
from alerts.selectors.incidents import find_incident
from alerts.selectors.notifications import list_notifications
from alerts.views.labels import describe_hold
from alerts.views.overview import incident_cards
from channels_core.errors import Invalid
from channels_core.log.chain import REDACTED
from channels_core.validation import parse
from web.auth import TeamRequest, team_view
from web.errors import bad_query_page
from web.live.regions import Context, Viewer

PAGE_SIZE = 50


def _render(request: TeamRequest, model: type[schemas.PageQuery], template: str) -> HttpResponse:
    given = {name: value for name, value in request.GET.dict().items() if value}
    try:
        query = parse(model, given)
    except Invalid as problem:
        return bad_query_page(request, problem)
    return render(request, template, {"query": query, "argument": urlencode(given)})


@team_view()
@require_safe
def history_page(request: TeamRequest) -> HttpResponse:
    return _render(request, schemas.AlertQuery, "alerts/history.html")


@team_view()
@require_safe
def notifications_page(request: TeamRequest) -> HttpResponse:
    return _render(request, schemas.PageQuery, "alerts/notifications.html")


def _paginate(found: Sequence[Mapping[str, object]], given: dict[str, str]) -> Context:
    filters = {name: value for name, value in given.items() if name != "before"}
    older = found[PAGE_SIZE:] and f"?{urlencode({**filters, 'before': found[PAGE_SIZE - 1]['id']})}"
    newest = "before" in given and f"?{urlencode(filters)}"
    return {"found": found[:PAGE_SIZE], "newest": newest, "older": older}


def alert_list(viewer: Viewer, argument: str) -> Context:
    given = dict(parse_qsl(argument))
    query = parse(schemas.AlertQuery, given | {"limit": PAGE_SIZE + 1})
    rows = list(map(_alert_row, list_alerts(viewer.roster, viewer.actor, query)))
    found = find_incident(viewer.team_id, query.incident) if query.incident else []
    return _paginate(rows, given) | {"item": incident_cards(viewer, found)[0] if found else None}


def _alert_row(alert: schemas.Alert) -> Context:
    has_text = alert["body"] or alert["labels"] or alert["path"] or alert["url"]
    return {
        **alert,
        "held_back": describe_hold(alert["waits_for"]),
        "redacted": alert["title"] == REDACTED and not has_text,
        "labels": list(alert["labels"].items()),  # a label named "items" would hide the method
    }


def notification_list(viewer: Viewer, argument: str) -> Context:
    given = dict(parse_qsl(argument))
    page = {"before": given.get("before"), "limit": PAGE_SIZE + 1}
    query = parse(schemas.NotificationQuery, page)
    return _paginate(list_notifications(viewer.roster, viewer.actor, query), given)
