"""Alerts, incidents, notifications and silences."""

import json
from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from ninja import Query
from pydantic import Field

from alerts import actions, schemas, selectors
from alerts.dry_run import dry_run
from alerts.intake import uploads
from channels_core.log.transaction import Log, open_log
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.validation import Text
from web.api.base import Request, ok, respond, responses
from web.api.responses import ApiResponse
from web.api.router import Router

router = Router(tags=["Alerts"])
_DONE = responses({200: schemas.Done}, 404)
_ANY_BODY = {
    "requestBody": {
        "required": True,
        "description": "A report or webhook body, or {type, title, severity?, body?, labels?, "
        "status?, fingerprint?, url?}. Up to 25 MB.",
        "content": {"application/json": {}, "application/xml": {}},
    }
}


class Trial(uploads.Address):
    alert: dict[str, Any] | list[Any] | Text = Field(description="As JSON, or a report's text.")
    sender: Text = Field("", description="By default, the team's first system member.")
    section: dict[str, Any] | None = Field(None, description="A draft of the `alerts` section.")


def roster_of(request: Request) -> Roster:
    return current_roster(request.auth.team_id)


def change(request: Request, service: Callable[[Log, Actor, Any], Any], subject: Any) -> Any:
    with open_log(request.auth.team_id) as log:
        return service(log, request.auth, subject) or {"done": True}


# `alerts_doors` answers this route and GET /notifications before Django sees them.
@router.post("/alerts", response=responses({200: schemas.Taken}, 413), openapi_extra=_ANY_BODY)
def raise_alerts(request: Request, query: Query[uploads.Address]) -> HttpResponse:
    """For a system's token. The format is told from the content."""
    with open_log(request.auth.team_id) as log:
        return ok(uploads.raise_alerts(log, request.auth, request.body, query))


@router.get("/notifications", response=responses({200: schemas.Notifications}))
def list_notifications(request: Request, query: Query[selectors.NotificationQuery]) -> HttpResponse:
    """What the operator was told, newest first. For humans."""
    return ok(
        {"notifications": selectors.list_notifications(roster_of(request), request.auth, query)}
    )


@router.get("/alerts", response=responses({200: schemas.Alerts}))
def list_alerts(request: Request, query: Query[selectors.AlertQuery]) -> HttpResponse:
    """Newest first. A human sees all, an agent what it owns, and a system what it sent."""
    return ok({"alerts": selectors.list_alerts(roster_of(request), request.auth, query)})


@router.post("/alerts/dry-run", response=responses({200: schemas.Outcomes}))
def try_routing(request: Request, trial: Trial) -> HttpResponse:
    """How an alert or a report would be routed. Nothing is stored. For humans."""
    body = trial.alert if isinstance(trial.alert, str) else json.dumps(trial.alert)
    address = uploads.Address(**trial.model_dump(include=set(uploads.Address.model_fields)))
    roster, draft = roster_of(request), trial.section
    found = dry_run(roster, request.auth, body.encode(), address, sender=trial.sender, draft=draft)
    return ok({"outcomes": found})


@router.get("/alerts/{int:id}", response=responses({200: schemas.Alert}, 404))
def get_alert(request: Request, id: int) -> HttpResponse:
    return ok(selectors.get_alert(roster_of(request), request.auth, id))


@router.post("/alerts/{int:id}/acknowledge", response=_DONE | responses({}, 409))
def acknowledge_alert(request: Request, id: int) -> HttpResponse:
    """Acknowledge the incident that the alert is in."""
    return ok(change(request, actions.acknowledge_alert, id))


@router.post("/alerts/{int:id}/resolve", response=_DONE)
def resolve_alert(request: Request, id: int) -> HttpResponse:
    return ok(change(request, actions.resolve_alert, id))


@router.post("/alerts/{int:id}/redact", response=_DONE)
def redact_alert(request: Request, id: int) -> HttpResponse:
    """Erase its words, and each message and notification that tells of it. For admins."""
    return ok(change(request, actions.redact_alert, id))


@router.get("/incidents", response=responses({200: schemas.Incidents}))
def list_incidents(request: Request, query: Query[selectors.StatusPage]) -> HttpResponse:
    return ok({"incidents": selectors.list_incidents(roster_of(request), request.auth, query)})


@router.post("/incidents/{int:id}/acknowledge", response=_DONE)
def acknowledge_incident(request: Request, id: int) -> HttpResponse:
    """Stop its repeats and its escalation."""
    return ok(change(request, actions.acknowledge_incident, id))


@router.post("/incidents/{int:id}/resolve", response=_DONE)
def resolve_incident(request: Request, id: int) -> HttpResponse:
    return ok(change(request, actions.resolve_incident, id))


@router.get("/digests", response=responses({200: schemas.Digests}))
def list_pending_digests(request: Request) -> HttpResponse:
    return ok({"digests": selectors.pending_digests(roster_of(request), request.auth)})


@router.get("/silences", response=responses({200: schemas.Silences}))
def list_silences(request: Request) -> HttpResponse:
    return ok({"silences": selectors.list_silences(roster_of(request), request.auth)})


@router.post("/silences", response=responses({201: schemas.Silence}))
def add_silence(request: Request, silence: actions.NewSilence) -> HttpResponse:
    return created(selectors.silence_data(change(request, actions.add_silence, silence)))


@router.delete("/silences/{int:id}", response=_DONE)
def end_silence(request: Request, id: int) -> HttpResponse:
    """What it hid is told now, if it still fires."""
    return ok(change(request, actions.end_silence, id))


def created(body: Any) -> HttpResponse:
    return respond(ApiResponse(201, body))
