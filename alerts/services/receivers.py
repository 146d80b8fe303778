"""Receivers, and the job that sends to each.

A notification leaves a receiver's queue only after the receiver accepted it, so it arrives at least
once. Failures are retried for as long as the receiver exists.
"""

import logging

from django.conf import settings

from alerts import transport
from alerts.models import Notification, Receiver, Unsent
from alerts.routing.matcher import max_severity
from alerts.schemas import NewReceiver
from channels_core import clock
from channels_core.errors import Conflict, NotFound
from channels_core.i18n import Sentence
from channels_core.jobs.queue import cancel, schedule
from channels_core.log.transaction import Log, open_log
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.text import quoted
from channels_core.threads import release_connection
from channels_core.vocabulary import HARNESS, Role

logger = logging.getLogger(__name__)

SEND_JOB = "alerts.send"
_MIN_BACKOFF = 5 * clock.SECOND
_MAX_BACKOFF = 10 * clock.MINUTE
_FAILING_AFTER = 3
_MAX_SENT_SINGLY = 5  # a longer queue is sent as lists of titles
_MAX_PER_LIST = 50


def add_receiver(roster: Roster, actor: Actor, given: NewReceiver) -> None:
    """Looks up the host, so the caller must not have the log open."""
    roster.admit(actor, Role.ADMIN)
    name, url = given.name, given.url.strip()
    service = transport.describe_url(url)
    with open_log(roster.team_id) as log:
        log.roster.admit(actor, Role.ADMIN)
        if Receiver.objects.filter(team_id=log.team_id, name=name).exists():
            raise Conflict(Sentence("A receiver named %(name)s already exists.", name=quoted(name)))
        fields = given.model_dump() | {"url": url, "service": service}
        Receiver.objects.create(team_id=log.team_id, **fields)
        log.record("receiver.added", actor.name, body=f"{name} ({service})")
        log.roster_changed()


def delete_receiver(log: Log, actor: Actor, name: str) -> None:
    receiver = _get_receiver(log.roster, actor, name)
    cancel(SEND_JOB, str(receiver.pk))
    log.record("receiver.deleted", actor.name, body=name, data={"receiver": receiver.pk})
    receiver.delete()
    log.roster_changed()


def send_test_notification(roster: Roster, actor: Actor, name: str) -> str | None:
    """Returns why it failed, or None. The caller must not have the log open."""
    receiver = _get_receiver(roster, actor, name)
    title = f"[{roster.name}] Test from Fivewire"
    error = transport.send(receiver.url, title, f"{actor.name} is testing {name}.", "info")
    with open_log(roster.team_id) as log:
        log.record("receiver.tested", actor.name, body=f"{name}: {error or 'sent'}")
        if _record_attempt(log, receiver.pk, error) and not error:
            schedule_send(log, receiver.pk)
    return error


def _get_receiver(roster: Roster, actor: Actor, name: str) -> Receiver:
    roster.admit(actor, Role.ADMIN)
    if receiver := Receiver.objects.filter(team_id=roster.team_id, name=name).first():
        return receiver
    raise NotFound(Sentence("There is no receiver named %(name)s.", name=quoted(name)))


def schedule_send(log: Log, receiver_id: int) -> None:
    schedule(SEND_JOB, str(receiver_id), log.now, receiver_id=receiver_id)


def send_queued(receiver_id: int) -> int | None:
    receiver = Receiver.objects.filter(pk=receiver_id).first()
    if receiver is None:
        return None
    queue = list(receiver.unsent.select_related("notification").order_by("pk")[:_MAX_PER_LIST])
    if not queue:
        return None
    if receiver.retry_at > clock.now():
        return receiver.retry_at
    # After repeated failures too, in case one message is what the receiver rejects.
    if len(queue) <= _MAX_SENT_SINGLY and receiver.failures < _FAILING_AFTER:
        queue = queue[:1]
    team = current_roster(receiver.team_id).name
    release_connection()
    error = transport.send(receiver.url, *_compose(team, [row.notification for row in queue]))
    if error:  # whose text may quote the notification
        logger.warning("The receiver %s of %s failed; its settings say why", receiver.name, team)
    with open_log(receiver.team_id) as log:
        if not error:
            Unsent.objects.filter(pk__in=[row.pk for row in queue]).delete()
        _record_attempt(log, receiver_id, error)
    return clock.now()


def _compose(team: str, notifications: list[Notification]) -> tuple[str, str, str]:
    title, body = notifications[0].title, notifications[0].body
    if len(notifications) > 1:
        title = f"{len(notifications)} notifications"
        body = "\n".join(f"- {notification.title}" for notification in notifications)
    if settings.PUBLIC_URL:
        body += f"\n{settings.PUBLIC_URL}/teams/{team}/alerts/"
    severity = max_severity(notification.severity for notification in notifications)
    return f"[{team}] {title}", body, severity


def _record_attempt(log: Log, receiver_id: int, error: str | None) -> bool:
    """False if the receiver was deleted meanwhile."""
    receiver = Receiver.objects.filter(pk=receiver_id).first()
    if receiver is None:
        return False
    data = {"receiver": receiver_id}
    if error:
        receiver.retry_at = log.now + min(_MIN_BACKOFF << min(receiver.failures, 20), _MAX_BACKOFF)
        receiver.failures += 1
        receiver.last_error, receiver.last_error_at = error, log.now
        if receiver.failures == _FAILING_AFTER:
            body = f"Notifications are not reaching {receiver.name}: {error}"
            log.record("receiver.failing", HARNESS, body=body, data=data)
    else:
        if receiver.failures >= _FAILING_AFTER:
            log.record("receiver.recovered", HARNESS, body=receiver.name, data=data)
        receiver.failures, receiver.retry_at, receiver.last_sent_at = 0, 0, log.now
    receiver.save()
    return True
