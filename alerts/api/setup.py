"""Where alerts come from and where notifications go. Admins change these; humans may list them."""

from django.http import HttpResponse

from alerts import schemas
from alerts.api.routes import change, created, roster_of
from alerts.intake import webhooks
from alerts.notifying import receivers
from web.api.base import Request, ok, responses
from web.api.router import Router
from web.base_url import base_url

router = Router(tags=["Alerts"])
_DONE = responses({200: schemas.Done}, 404)


def _with_url(hook: dict[str, str]) -> dict[str, str]:
    return hook | {"url": base_url() + hook["path"]}


@router.get("/webhooks", response=responses({200: schemas.Webhooks}))
def list_webhooks(request: Request) -> HttpResponse:
    hooks = webhooks.list_webhooks(roster_of(request), request.auth)
    return ok({"webhooks": list(map(_with_url, hooks))})


@router.post("/webhooks", response=responses({201: schemas.WebhookWithSecret}, 409))
def create_webhook(request: Request, webhook: webhooks.NewWebhook) -> HttpResponse:
    """The secret is shown this once."""
    return created(_with_url(change(request, webhooks.create_webhook, webhook)))


@router.post("/webhooks/{name}/rotate", response=responses({200: schemas.WebhookWithSecret}, 404))
def rotate_webhook(request: Request, name: str) -> HttpResponse:
    """A new secret for the same URL. The old one stops working at once."""
    return ok(_with_url(change(request, webhooks.rotate_webhook, name)))


@router.delete("/webhooks/{name}", response=_DONE)
def delete_webhook(request: Request, name: str) -> HttpResponse:
    return ok(change(request, webhooks.delete_webhook, name))


@router.get("/receivers", response=responses({200: schemas.Receivers}))
def list_receivers(request: Request) -> HttpResponse:
    return ok({"receivers": receivers.list_receivers(roster_of(request), request.auth)})


@router.post("/receivers", response=responses({201: schemas.Done}, 409))
def add_receiver(request: Request, receiver: receivers.NewReceiver) -> HttpResponse:
    checked = receivers.check_receiver(roster_of(request), request.auth, receiver)
    return created(change(request, receivers.add_receiver, checked))


@router.post("/receivers/{name}/test", response=responses({200: schemas.Tested}, 404))
def try_receiver(request: Request, name: str) -> HttpResponse:
    error = receivers.try_receiver(roster_of(request), request.auth, name)
    return ok({"sent": error is None, "error": error})


@router.delete("/receivers/{name}", response=_DONE)
def delete_receiver(request: Request, name: str) -> HttpResponse:
    return ok(change(request, receivers.delete_receiver, name))
