"""Receivers, and the job that sends to each.

A notification leaves a receiver's queue only after the receiver took it, so it arrives at least
once. Failures are retried for as long as the receiver exists.
"""

import logging
from typing import Annotated, Any, NamedTuple

from django.conf import settings
from django.db.models import Count
from pydantic import Field

from alerts import transport
from alerts.formats.report import Severity
from alerts.models import Notification, Receiver, Unsent
from alerts.notifying.notifications import SEND_JOB
from alerts.routing.matcher import SEVERITY_RANK
from channels_core import clock
from channels_core.errors import Conflict, NotFound
from channels_core.i18n import Sentence
from channels_core.jobs.queue import cancel, schedule
from channels_core.log.transaction import Log, open_log
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.teams.spec import Name
from channels_core.text import quoted
from channels_core.threads import release_connection
from channels_core.validation import AnyCase, Strict, Text
from channels_core.vocabulary import HARNESS, Role

logger = logging.getLogger(__name__)

_FIRST_RETRY = 5 * clock.SECOND
_LONGEST_RETRY = 10 * clock.MINUTE
_FAILING_AFTER = 3
_SENT_SINGLY = 5  # a longer queue is sent as lists of titles
_IN_ONE_LIST = 50
_SHOWN = (
    *("name", "service", "severity", "digests", "escalations_only"),
    *("waiting", "failures", "retry_at", "last_sent_at", "last_error", "last_error_at"),
)


class NewReceiver(Strict):
    name: Name
    url: Annotated[Text, Field(max_length=4000, repr=False, description="An apprise URL.")]
    severity: Annotated[Severity, AnyCase] = Field("info", description="The least that it gets.")
    digests: bool = True
    escalations_only: bool = False


class Checked(NamedTuple):
    given: NewReceiver
    service: str


def check_receiver(roster: Roster, actor: Actor, given: NewReceiver) -> Checked:
    """Looks up the host, so call it before opening the log."""
    roster.admit(actor, Role.ADMIN)
    given = given.model_copy(update={"url": given.url.strip()})
    return Checked(given, transport.describe_url(given.url))


def add_receiver(log: Log, actor: Actor, checked: Checked) -> None:
    log.roster.admit(actor, Role.ADMIN)
    given, service = checked
    if Receiver.objects.filter(team_id=log.team_id, name=given.name).exists():
        raise Conflict(
            Sentence("A receiver named %(name)s already exists.", name=quoted(given.name))
        )
    Receiver.objects.create(team_id=log.team_id, service=service, **given.model_dump())
    log.record("receiver.added", actor.name, body=f"{given.name} ({service})")
    log.roster_changed()


def delete_receiver(log: Log, actor: Actor, name: str) -> None:
    receiver = _find(log.roster, actor, name)
    cancel(SEND_JOB, str(receiver.pk))
    log.record("receiver.deleted", actor.name, body=name, data={"receiver": receiver.pk})
    receiver.delete()
    log.roster_changed()


def list_receivers(roster: Roster, actor: Actor) -> list[dict[str, Any]]:
    roster.admit(actor, Role.VIEWER)
    rows = Receiver.objects.filter(team_id=roster.team_id).annotate(waiting=Count("unsent"))
    return [dict(row) for row in rows.order_by("name").values(*_SHOWN)]


def try_receiver(roster: Roster, actor: Actor, name: str) -> str | None:
    """Send a test message now; not while the log is open. Returns why it failed, or None."""
    receiver = _find(roster, actor, name)
    title = f"[{roster.name}] Test from Fivewire"
    error = transport.send(receiver.url, title, f"{actor.name} is testing {name}.", "info")
    with open_log(roster.team_id) as log:
        log.record("receiver.tested", actor.name, body=f"{name}: {error or 'sent'}")
        if _note_outcome(log, receiver.pk, error) and not error:
            schedule(SEND_JOB, str(receiver.pk), log.now, receiver_id=receiver.pk)
    return error


def _find(roster: Roster, actor: Actor, name: str) -> Receiver:
    roster.admit(actor, Role.ADMIN)
    receiver = Receiver.objects.filter(team_id=roster.team_id, name=name).first()
    if receiver is None:
        raise NotFound(Sentence("There is no receiver named %(name)s.", name=quoted(name)))
    return receiver


def send_next(receiver_id: int) -> int | None:
    receiver = Receiver.objects.filter(pk=receiver_id).first()
    if receiver is None:
        return None
    queue = list(receiver.unsent.select_related("notification").order_by("pk")[:_IN_ONE_LIST])
    if not queue:
        return None
    if receiver.retry_at > clock.now():
        return receiver.retry_at
    # After repeated failures too, in case one message is what the receiver refuses.
    if len(queue) <= _SENT_SINGLY and receiver.failures < _FAILING_AFTER:
        queue = queue[:1]
    team = current_roster(receiver.team_id).name
    release_connection()
    error = transport.send(receiver.url, *_compose(team, [row.notification for row in queue]))
    if error:  # whose text may quote the notification
        logger.warning("The receiver %s of %s failed; its settings say why", receiver.name, team)
    with open_log(receiver.team_id) as log:
        if not error:
            Unsent.objects.filter(pk__in=[row.pk for row in queue]).delete()
        _note_outcome(log, receiver_id, error)
    return clock.now()


def _compose(team: str, notifications: list[Notification]) -> tuple[str, str, str]:
    title, body = notifications[0].title, notifications[0].body
    if len(notifications) > 1:
        title = f"{len(notifications)} notifications"
        body = "\n".join(f"- {notification.title}" for notification in notifications)
    if settings.PUBLIC_URL:
        body += f"\n{settings.PUBLIC_URL}/teams/{team}/alerts/"
    severity = max((n.severity for n in notifications), key=SEVERITY_RANK.__getitem__)
    return f"[{team}] {title}", body, severity


def _note_outcome(log: Log, receiver_id: int, error: str | None) -> bool:
    """False if the receiver was deleted meanwhile."""
    receiver = Receiver.objects.filter(pk=receiver_id).first()
    if receiver is None:
        return False
    data = {"receiver": receiver_id}
    if error:
        receiver.retry_at = log.now + min(
            _FIRST_RETRY << min(receiver.failures, 20), _LONGEST_RETRY
        )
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
