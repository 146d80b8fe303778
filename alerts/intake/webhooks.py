"""Signed URLs for services that cannot send a bearer token of ours."""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

from alerts import store
from alerts.batch import Origin
from alerts.formats import signatures
from alerts.formats.report import InvalidReport, UnsupportedEvent
from alerts.intake import uploads
from alerts.intake.storing import Progress
from alerts.models import Memo, Webhook
from channels_core import clock
from channels_core.errors import Conflict, Invalid, NotFound, Rejected, Unauthorized
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.log.writer import writer
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.spec import Name
from channels_core.text import clean, join_names, quoted
from channels_core.threads import in_thread
from channels_core.validation import AnyCase, Strict
from channels_core.vocabulary import MemberType, Role

PREFIX = "/api/v1/hooks/"
_REMEMBER_DELIVERIES = 30 * 24 * clock.HOUR
_SHOWN = (
    *("name", "kind", "sender", "to"),
    *("last_delivery_at", "last_result", "last_error_at", "last_error"),
)


class NewWebhook(Strict):
    name: Name
    kind: Annotated[Literal["github", "gitlab", "alertmanager", "grafana"], AnyCase]
    sender: Name | None = None  # a system member; needed only if the team has several
    to: Name | None = None


def create_webhook(log: Log, actor: Actor, given: NewWebhook) -> dict[str, Any]:
    """The answer holds the secret, which is never shown again."""
    log.roster.admit(actor, Role.ADMIN)
    graph = log.roster.graph
    systems = graph.of_type(MemberType.SYSTEM)
    sender = given.sender or (systems[0] if len(systems) == 1 else "")
    if sender not in systems:
        raise Invalid(
            Sentence(
                "sender: name a member of type system. The team has: %(systems)s.",
                systems=join_names(systems),
            )
        )
    if given.to and given.to not in graph.agents:
        raise Invalid(
            Sentence(
                "to: no agent is named %(to)s. Agents: %(agents)s.",
                to=quoted(given.to),
                agents=join_names(graph.agents),
            )
        )
    if Webhook.objects.filter(team_id=log.team_id, name=given.name).exists():
        raise Conflict(
            Sentence("A webhook named %(name)s already exists.", name=quoted(given.name))
        )
    hook = Webhook.objects.create(
        team_id=log.team_id,
        name=given.name,
        kind=given.kind,
        slug=secrets.token_urlsafe(12),
        secret=_new_secret(),
        sender=sender,
        to=given.to or "",
    )
    log.record("webhook.created", actor.name, sender, body=f"{hook.name} ({hook.kind})")
    return _as_data(hook) | {"secret": hook.secret}


def rotate_webhook(log: Log, actor: Actor, name: str) -> dict[str, Any]:
    hook = _find(log, actor, name)
    hook.secret = _new_secret()
    hook.save()
    log.record("webhook.rotated", actor.name, hook.sender, body=name)
    return _as_data(hook) | {"secret": hook.secret}


def delete_webhook(log: Log, actor: Actor, name: str) -> None:
    hook = _find(log, actor, name)
    log.record("webhook.deleted", actor.name, hook.sender, body=name)
    hook.delete()


def list_webhooks(roster: Roster, actor: Actor) -> list[dict[str, Any]]:
    roster.admit(actor, Role.VIEWER)
    return list(map(_as_data, Webhook.objects.filter(team_id=roster.team_id).order_by("name")))


def _new_secret() -> str:
    # Also valid base64 of 48 bytes, which is the form that GitLab's signing token takes.
    return f"whsec_{secrets.token_hex(32)}"


def _as_data(hook: Webhook) -> dict[str, Any]:
    return {name: getattr(hook, name) for name in _SHOWN} | {"path": PREFIX + hook.slug}


def _find(log: Log, actor: Actor, name: str) -> Webhook:
    log.roster.admit(actor, Role.ADMIN)
    hook = Webhook.objects.filter(team_id=log.team_id, name=name).first()
    if hook is None:
        raise NotFound(Sentence("There is no webhook named %(name)s.", name=quoted(name)))
    return hook


def webhook_at(slug: str) -> Webhook:
    hook = Webhook.objects.filter(slug=clean(slug)).first()
    if hook is None:
        raise NotFound("There is no such webhook.")
    return hook


async def deliver(hook: Webhook, headers: Mapping[str, str], body: bytes) -> dict[str, Any]:
    try:
        return await _deliver(hook, headers, body)
    except Rejected as rejection:
        # Not more than once a second, since anyone who knows the URL can cause an error.
        if rejection.detail != hook.last_error or clock.now() - (hook.last_error_at or 0) > 1000:
            await writer.submit(hook.team_id, partial(_note_error, hook, rejection.detail))
        raise


async def _deliver(hook: Webhook, headers: Mapping[str, str], body: bytes) -> dict[str, Any]:
    now = clock.now() / clock.SECOND
    if not await in_thread(
        signatures.verify_signature, hook.kind, hook.secret, headers, body, now=now
    ):
        raise Unauthorized("The signature or secret is missing or wrong.")
    delivery = signatures.delivery_id(hook.kind, headers)
    key = delivery and f"delivery {hook.pk} {delivery}"
    nothing = {"format": hook.kind, "firing": 0, "resolved": 0}
    taken = Memo.objects.filter(team_id=hook.team_id, key=key or "")
    if await in_thread(taken.exists):
        return nothing | {"ignored": "This delivery was taken before."}
    try:
        parcel = await uploads.unpack(Origin(hook.team_id, hook.sender, hook.to), body)
    except UnsupportedEvent as other:
        await writer.submit(hook.team_id, partial(_note_delivery, hook, key, f"Ignored. {other}"))
        return nothing | {"ignored": str(other)}
    except InvalidReport as refusal:
        raise Invalid(str(refusal)) from None

    def finish(log: Log, progress: Progress) -> None:
        counts = f"{parcel.firing} firing, {progress.cleared} cleared"
        _note_delivery(hook, key, uploads.OF_A_FORK if progress.of_a_fork else counts, log)

    try:
        progress = await uploads.submit(Actor(hook.team_id, hook.sender), parcel, finish)
    except Unauthorized:
        raise Conflict(f"This webhook's sender, {hook.sender}, has left the team.") from None
    return uploads.answer(parcel, progress)


def _note_delivery(hook: Webhook, key: str | None, result: str, log: Log) -> None:
    # With the alerts, not before them, so that a delivery which failed can be sent again.
    if key:
        store.remember(log, key, True, _REMEMBER_DELIVERIES)
    Webhook.objects.filter(pk=hook.pk).update(last_delivery_at=log.now, last_result=result)


def _note_error(hook: Webhook, error: str, log: Log) -> None:
    Webhook.objects.filter(pk=hook.pk).update(last_error_at=log.now, last_error=error)
