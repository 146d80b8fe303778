"""Alerts, incidents, notifications, silences, webhooks and receivers over HTTP."""

import json
from collections.abc import Callable
from typing import TypeVar

from ninja import Query

from alerts import redaction, schemas, selectors
from alerts.services import actions, receivers, uploads, webhooks
from channels_core.log.transaction import Log, open_log
from channels_core.teams.roster import Actor, Roster, current_roster
from web.api.base import Request
from web.api.router import Router, errors

Subject = TypeVar("Subject")
Result = TypeVar("Result")

router = Router(tags=["Alerts"])
_ANY_BODY = {
    "required": True,
    "description": "A report or webhook body, or {type, title, severity?, body?, labels?, "
    "status?, fingerprint?, url?}. Up to 25 MB.",
    "content": {"application/json": {}, "application/xml": {}},
}


def _caller(request: Request) -> tuple[Roster, Actor]:
    return current_roster(request.auth.team_id), request.auth


def _write(
    request: Request, service: Callable[[Log, Actor, Subject], Result], subject: Subject
) -> Result:
    with open_log(request.auth.team_id) as log:
        return service(log, request.auth, subject)


def _perform(
    request: Request, service: Callable[[Log, Actor, Subject], None], subject: Subject
) -> schemas.Done:
    _write(request, service, subject)
    return {"done": True}


# `alerts.fast_path` serves this route and GET /notifications before Django sees them.
@router.post("/alerts", response=errors(413), openapi_extra={"requestBody": _ANY_BODY})
def raise_alerts(request: Request, query: Query[schemas.UploadQuery]) -> schemas.IngestResult:
    """For a system's token. The format is detected from the content."""
    with open_log(request.auth.team_id) as log:
        return uploads.raise_alerts(log, request.auth, request.body, query)


@router.get("/notifications")
def list_notifications(
    request: Request, query: Query[schemas.NotificationQuery]
) -> schemas.Notifications:
    """The operator's notifications, newest first. For humans."""
    return {"notifications": selectors.list_notifications(*_caller(request), query)}


@router.get("/alerts")
def list_alerts(request: Request, query: Query[schemas.AlertQuery]) -> schemas.Alerts:
    """Newest first. A human sees all, an agent what it owns, and a system what it sent."""
    return {"alerts": selectors.list_alerts(*_caller(request), query)}


@router.post("/alerts/dry-run")
def dry_run_alerts(request: Request, run: schemas.DryRunRequest) -> schemas.DryRunResult:
    """How an alert or a report would be routed. Nothing is stored. For humans."""
    body = (run.alert if isinstance(run.alert, str) else json.dumps(run.alert)).encode()
    found = selectors.dry_run(*_caller(request), body, run, sender=run.sender, draft=run.section)
    return {"outcomes": found}


@router.get("/alerts/{int:id}", response=errors(404))
def get_alert(request: Request, id: int) -> schemas.Alert:
    return selectors.get_alert(*_caller(request), id)


@router.post("/alerts/{int:id}/acknowledge", response=errors(404, 409))
def acknowledge_alert(request: Request, id: int) -> schemas.Done:
    """Acknowledge the incident that the alert is in."""
    return _perform(request, actions.acknowledge_alert, id)


@router.post("/alerts/{int:id}/resolve", response=errors(404))
def resolve_alert(request: Request, id: int) -> schemas.Done:
    return _perform(request, actions.resolve_alert, id)


@router.post("/alerts/{int:id}/redact", response=errors(404))
def redact_alert(request: Request, id: int) -> schemas.Done:
    """Erase its text, and each message and notification that quotes it. For admins."""
    return _perform(request, redaction.redact_alert, id)


@router.get("/incidents")
def list_incidents(request: Request, query: Query[schemas.StatusQuery]) -> schemas.Incidents:
    return {"incidents": selectors.list_incidents(*_caller(request), query)}


@router.post("/incidents/{int:id}/acknowledge", response=errors(404))
def acknowledge_incident(request: Request, id: int) -> schemas.Done:
    """Stop its repeats and its escalation."""
    return _perform(request, actions.acknowledge_incident, id)


@router.post("/incidents/{int:id}/resolve", response=errors(404))
def resolve_incident(request: Request, id: int) -> schemas.Done:
    return _perform(request, actions.resolve_incident, id)


@router.get("/digests")
def list_pending_digests(request: Request) -> schemas.Digests:
    return {"digests": selectors.list_pending_digests(*_caller(request))}


@router.get("/silences")
def list_silences(request: Request) -> schemas.Silences:
    return {"silences": selectors.list_silences(*_caller(request))}


@router.post("/silences", response=errors(status=201))
def add_silence(request: Request, silence: schemas.NewSilence) -> schemas.Silence:
    return _write(request, actions.add_silence, silence)


@router.delete("/silences/{int:id}", response=errors(404))
def end_silence(request: Request, id: int) -> schemas.Done:
    """What it muted is sent now, if it still fires."""
    return _perform(request, actions.end_silence, id)


@router.get("/webhooks")
def list_webhooks(request: Request) -> schemas.Webhooks:
    return {"webhooks": selectors.list_webhooks(*_caller(request))}


@router.post("/webhooks", response=errors(409, status=201))
def create_webhook(request: Request, webhook: schemas.NewWebhook) -> schemas.WebhookWithSecret:
    """The secret is shown this once."""
    return _write(request, webhooks.create_webhook, webhook)


@router.post("/webhooks/{name}/rotate", response=errors(404))
def rotate_webhook(request: Request, name: str) -> schemas.WebhookWithSecret:
    """A new secret for the same URL. The old one stops working at once."""
    return _write(request, webhooks.rotate_webhook, name)


@router.delete("/webhooks/{name}", response=errors(404))
def delete_webhook(request: Request, name: str) -> schemas.Done:
    return _perform(request, webhooks.delete_webhook, name)


@router.get("/receivers")
def list_receivers(request: Request) -> schemas.Receivers:
    return {"receivers": selectors.list_receivers(*_caller(request))}


@router.post("/receivers", response=errors(409, status=201))
def add_receiver(request: Request, receiver: schemas.NewReceiver) -> schemas.Done:
    receivers.add_receiver(*_caller(request), receiver)
    return {"done": True}


@router.post("/receivers/{name}/test", response=errors(404))
def test_receiver(request: Request, name: str) -> schemas.ReceiverTestResult:
    error = receivers.send_test_notification(*_caller(request), name)
    return {"sent": error is None, "error": error}


@router.delete("/receivers/{name}", response=errors(404))
def delete_receiver(request: Request, name: str) -> schemas.Done:
    return _perform(request, receivers.delete_receiver, name)
