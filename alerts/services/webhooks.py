"""Signed URLs for services that cannot send a bearer token of ours."""

import secrets
from functools import partial

from alerts import sql
from alerts.batch import Origin
from alerts.formats.report import UnsupportedEvent
from alerts.formats.signatures import Headers, delivery_id, verify_signature
from alerts.models import Memo, Webhook
from alerts.schemas import IgnoredDelivery, IngestResult, NewWebhook, WebhookWithSecret
from alerts.selectors import describe_webhook
from alerts.services import uploads
from alerts.services.ingest import Progress
from channels_core import clock
from channels_core.errors import Conflict, Invalid, NotFound, Rejected, Unauthorized
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.log.writer import writer
from channels_core.teams.roster import Actor
from channels_core.text import clean, join_names, quoted
from channels_core.threads import in_thread
from channels_core.vocabulary import MemberType, Role

DeliveryResult = IngestResult | IgnoredDelivery
_DELIVERY_ID_TTL = 30 * clock.DAY


def create_webhook(log: Log, actor: Actor, given: NewWebhook) -> WebhookWithSecret:
    log.roster.admit(actor, Role.ADMIN)
    graph, name = log.roster.graph, given.name
    systems = graph.of_type(MemberType.SYSTEM)
    sender = given.sender or (systems[0] if len(systems) == 1 else "")
    if sender not in systems:
        names = {"systems": join_names(systems)}
        raise Invalid(
            Sentence("sender: name a member of type system. The team has: %(systems)s.", **names)
        )
    if given.to and given.to not in graph.agents:
        names = {"to": quoted(given.to), "agents": join_names(graph.agents)}
        raise Invalid(Sentence("to: no agent is named %(to)s. Agents: %(agents)s.", **names))
    if Webhook.objects.filter(team_id=log.team_id, name=name).exists():
        raise Conflict(Sentence("A webhook named %(name)s already exists.", name=quoted(name)))
    hook = Webhook(team_id=log.team_id, name=name, kind=given.kind, sender=sender)
    hook.to, hook.slug = given.to or "", secrets.token_urlsafe(12)
    log.record("webhook.created", actor.name, sender, body=f"{name} ({hook.kind})")
    return _save_with_new_secret(hook)


def rotate_webhook(log: Log, actor: Actor, name: str) -> WebhookWithSecret:
    hook = _get_webhook(log, actor, name)
    log.record("webhook.rotated", actor.name, hook.sender, body=name)
    return _save_with_new_secret(hook)


def delete_webhook(log: Log, actor: Actor, name: str) -> None:
    hook = _get_webhook(log, actor, name)
    log.record("webhook.deleted", actor.name, hook.sender, body=name)
    hook.delete()


def _save_with_new_secret(hook: Webhook) -> WebhookWithSecret:
    # Also valid base64 of 48 bytes, which is the form that GitLab's signing token takes.
    hook.secret = f"whsec_{secrets.token_hex(32)}"
    hook.save()
    return {**describe_webhook(hook), "secret": hook.secret}


def _get_webhook(log: Log, actor: Actor, name: str) -> Webhook:
    log.roster.admit(actor, Role.ADMIN)
    if hook := Webhook.objects.filter(team_id=log.team_id, name=name).first():
        return hook
    raise NotFound(Sentence("There is no webhook named %(name)s.", name=quoted(name)))


def get_webhook_by_slug(slug: str) -> Webhook:
    if hook := Webhook.objects.filter(slug=clean(slug)).first():
        return hook
    raise NotFound("There is no such webhook.")


async def receive_delivery(hook: Webhook, headers: Headers, body: bytes) -> DeliveryResult:
    try:
        return await _ingest_delivery(hook, headers, body)
    except Rejected as error:
        # Not more than once a second, since anyone who knows the URL can cause an error.
        if error.detail != hook.last_error or clock.now() - (hook.last_error_at or 0) > 1000:
            await writer.submit(hook.team_id, partial(_record_error, hook, error.detail))
        raise


async def _ingest_delivery(hook: Webhook, headers: Headers, body: bytes) -> DeliveryResult:
    now = clock.now() / clock.SECOND
    if not await in_thread(verify_signature, hook.kind, hook.secret, headers, body, now=now):
        raise Unauthorized("The signature or secret is missing or wrong.")
    delivery = delivery_id(hook.kind, headers)
    key = delivery and f"delivery {hook.pk} {delivery}"
    ignored = partial(IgnoredDelivery, format=hook.kind, firing=0, resolved=0)
    if await in_thread(Memo.objects.filter(team_id=hook.team_id, key=key or "").exists):
        return ignored(ignored="This delivery was taken before.")
    try:
        batch = await uploads.parse_upload(Origin(hook.team_id, hook.sender, hook.to), body)
    except UnsupportedEvent as event:
        await writer.submit(hook.team_id, partial(_record_delivery, hook, key, f"Ignored. {event}"))
        return ignored(ignored=str(event))

    def finish(log: Log, progress: Progress) -> None:
        counts = f"{batch.firing} firing, {progress.cleared} cleared"
        _record_delivery(hook, key, uploads.FORK_NOTE if progress.from_fork else counts, log)

    try:
        progress = await uploads.submit_batch(Actor(hook.team_id, hook.sender), batch, finish)
    except Unauthorized:
        raise Conflict(f"This webhook's sender, {hook.sender}, has left the team.") from None
    return uploads.describe_result(batch, progress)


def _record_delivery(hook: Webhook, key: str | None, result: str, log: Log) -> None:
    # With the alerts, not before them, so that a delivery which failed can be sent again.
    if key:
        sql.set_memo(log, key, True, _DELIVERY_ID_TTL)
    Webhook.objects.filter(pk=hook.pk).update(last_delivery_at=log.now, last_result=result)


def _record_error(hook: Webhook, error: str, log: Log) -> None:
    Webhook.objects.filter(pk=hook.pk).update(last_error_at=log.now, last_error=error)
