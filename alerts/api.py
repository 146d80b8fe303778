"""Alerts, incidents, notifications, silences, webhooks and receivers over HTTP."""

import json
from collections.abc import Callable
from typing import TypeVar

from ninja import Query

from alerts import redaction, schemas, selectors
from alerts.services import actions, receivers, uploads, webhooks
from channels_core.log.transaction import Log, write_as
from channels_core.teams.roster import Actor
from web.api.base import Request, read
from web.api.router import Router, errors

Subject = TypeVar("Subject")

router = Router(tags=["Alerts"])
_ANY_BODY = {
    "required": True,
    "description": "A report or webhook body, or {type, title, severity?, body?, labels?, "
    "status?, fingerprint?, url?}. Up to 25 MB.",
    "content": {"application/json": {}, "application/xml": {}},
}


def _perform(
    request: Request, service: Callable[[Log, Actor, Subject], None], subject: Subject
) -> schemas.Done:
    write_as(request.auth, service, subject)
    return {"done": True}


# `alerts.fast_path` serves this route and GET /notifications before Django sees them.
@router.post("/alerts", response=errors(413), openapi_extra={"requestBody": _ANY_BODY})
def raise_alerts(request: Request, query: Query[schemas.UploadQuery]) -> schemas.IngestResult:
    """For a system's token. The format is detected from the content."""
    return write_as(request.auth, uploads.raise_alerts, request.body, query)


@router.get("/notifications")
def list_notifications(
    request: Request, query: Query[schemas.NotificationQuery]
) -> schemas.Notifications:
    """The operator's notifications, newest first. For humans."""
    return {"notifications": read(request, selectors.list_notifications, query)}


@router.get("/alerts")
def list_alerts(request: Request, query: Query[schemas.AlertQuery]) -> schemas.Alerts:
    """Newest first. A human sees all, an agent what it owns, and a system what it sent."""
    return {"alerts": read(request, selectors.list_alerts, query)}


@router.post("/alerts/dry-run")
def dry_run_alerts(request: Request, run: schemas.DryRunRequest) -> schemas.DryRunResult:
    """How an alert or a report would be routed. Nothing is stored. For humans."""
    body = (run.alert if isinstance(run.alert, str) else json.dumps(run.alert)).encode()
    found = read(request, selectors.dry_run, body, run, sender=run.sender, draft=run.section)
    return {"outcomes": found}


@router.get("/alerts/{int:id}", response=errors(404))
def get_alert(request: Request, id: int) -> schemas.Alert:
    return read(request, selectors.get_alert, id)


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
    return {"incidents": read(request, selectors.list_incidents, query)}


@router.post("/incidents/{int:id}/acknowledge", response=errors(404))
def acknowledge_incident(request: Request, id: int) -> schemas.Done:
    """Stop its repeats and its escalation."""
    return _perform(request, actions.acknowledge_incident, id)


@router.post("/incidents/{int:id}/resolve", response=errors(404))
def resolve_incident(request: Request, id: int) -> schemas.Done:
    return _perform(request, actions.resolve_incident, id)


@router.get("/digests")
def list_pending_digests(request: Request) -> schemas.Digests:
    return {"digests": read(request, selectors.list_pending_digests)}


@router.get("/silences")
def list_silences(request: Request) -> schemas.Silences:
    return {"silences": read(request, selectors.list_silences)}


@router.post("/silences", response=errors(status=201))
def add_silence(request: Request, silence: schemas.NewSilence) -> schemas.Silence:
    return write_as(request.auth, actions.add_silence, silence)


@router.delete("/silences/{int:id}", response=errors(404))
def end_silence(request: Request, id: int) -> schemas.Done:
    """What it muted is sent now, if it still fires."""
    return _perform(request, actions.end_silence, id)


@router.get("/webhooks")
def list_webhooks(request: Request) -> schemas.Webhooks:
    return {"webhooks": read(request, selectors.list_webhooks)}


@router.post("/webhooks", response=errors(409, status=201))
def create_webhook(request: Request, webhook: schemas.NewWebhook) -> schemas.WebhookWithSecret:
    """The secret is shown this once."""
    return write_as(request.auth, webhooks.create_webhook, webhook)


@router.post("/webhooks/{name}/rotate", response=errors(404))
def rotate_webhook(request: Request, name: str) -> schemas.WebhookWithSecret:
    """A new secret for the same URL. The old one stops working at once."""
    return write_as(request.auth, webhooks.rotate_webhook, name)


@router.delete("/webhooks/{name}", response=errors(404))
def delete_webhook(request: Request, name: str) -> schemas.Done:
    return _perform(request, webhooks.delete_webhook, name)


@router.get("/receivers")
def list_receivers(request: Request) -> schemas.Receivers:
    return {"receivers": read(request, selectors.list_receivers)}


@router.post("/receivers", response=errors(409, status=201))
def add_receiver(request: Request, receiver: schemas.NewReceiver) -> schemas.Done:
    read(request, receivers.add_receiver, receiver)
    return {"done": True}


@router.post("/receivers/{name}/test", response=errors(404))
def test_receiver(request: Request, name: str) -> schemas.ReceiverTestResult:
    error = read(request, receivers.send_test_notification, name)
    return {"sent": error is None, "error": error}


@router.delete("/receivers/{name}", response=errors(404))
def delete_receiver(request: Request, name: str) -> schemas.Done:
    return _perform(request, receivers.delete_receiver, name)
