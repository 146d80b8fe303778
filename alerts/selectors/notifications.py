"""Notifications, pending digests, and the webhooks and receivers at either end."""

from django.db.models import Count, Sum

from alerts import holds, schemas
from alerts.models import Group, Notification, Receiver, Webhook
from channels_core.long_poll import NotYet, long_poll
from channels_core.models import Job
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.threads import in_thread
from channels_core.vocabulary import Role
from channels_core.wakeups import WATCHERS
from web.base_url import base_url

WEBHOOK_PREFIX = "/api/v1/hooks/"
_MIN_POLL_SECONDS = 0.01  # a busy team wakes its watchers on every commit


def list_notifications(
    roster: Roster, actor: Actor, query: schemas.NotificationQuery
) -> list[schemas.Notification]:
    roster.admit(actor, Role.VIEWER)
    rows = Notification.objects.filter(team_id=roster.team_id)
    if query.before is not None:
        rows = rows.filter(pk__lt=query.before)
    if query.after is not None:
        rows = rows.filter(pk__gt=query.after)
    found = rows.order_by("-seq" if query.after is None else "pk")[: query.limit]
    return [schemas.from_row(schemas.Notification, n, incident=n.incident_id) for n in found]


async def wait_for_notifications(
    actor: Actor, query: schemas.NotificationQuery
) -> list[schemas.Notification]:
    def read() -> list[schemas.Notification]:
        return list_notifications(current_roster(actor.team_id), actor, query)

    async def poll(may_wait: bool) -> list[schemas.Notification] | NotYet:
        found = await in_thread(read)
        return NotYet() if may_wait and not found else found

    return await long_poll(actor.team_id, WATCHERS, query.wait, poll, rest=_MIN_POLL_SECONDS)


def list_pending_digests(roster: Roster, actor: Actor) -> list[schemas.PendingDigest]:
    roster.admit(actor, Role.VIEWER)
    held = Group.objects.filter(
        team_id=roster.team_id, operator_wait__gt="", operator_wait__startswith=holds.DIGEST
    )
    digests: list[schemas.PendingDigest] = []
    for hold, count in held.values_list("operator_wait").annotate(Sum("firing")):
        every, or_count = holds.parse_digest_hold(hold)
        job = Job.objects.filter(name=holds.RELEASE_JOB, key=f"{roster.team_id}:{hold}")
        due_at = job.values_list("due_at", flat=True).first()
        digests.append({"count": count, "every": every, "or_count": or_count, "due_at": due_at})
    return digests


def find_latest_digest(team_id: int, scan: int) -> Notification | None:
    newest = Notification.objects.filter(team_id=team_id).order_by("-seq")
    return newest.filter(pk__in=newest.values("pk")[:scan], delivery=Notification.DIGEST).first()


def list_webhooks(roster: Roster, actor: Actor) -> list[schemas.Webhook]:
    roster.admit(actor, Role.VIEWER)
    hooks = Webhook.objects.filter(team_id=roster.team_id).order_by("name")
    return list(map(describe_webhook, hooks))


def describe_webhook(hook: Webhook) -> schemas.Webhook:
    path = WEBHOOK_PREFIX + hook.slug
    return schemas.from_row(schemas.Webhook, hook, path=path, url=base_url() + path)


def list_receivers(roster: Roster, actor: Actor) -> list[schemas.Receiver]:
    roster.admit(actor, Role.VIEWER)
    rows = Receiver.objects.filter(team_id=roster.team_id).annotate(waiting=Count("unsent"))
    return [schemas.from_row(schemas.Receiver, row) for row in rows.defer("url").order_by("name")]
