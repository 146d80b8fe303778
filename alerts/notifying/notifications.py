"""A notification: a row, a record that wakes live pages, and a copy for each receiver."""

from collections.abc import Sequence

from alerts import store
from alerts.formats.report import MAX_TITLE, truncate
from alerts.models import Group, Incident, Notification, Unsent
from alerts.notifying import wording
from alerts.routing.matcher import SEVERITY_RANK
from alerts.routing.policy import policy_of
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log
from channels_core.vocabulary import HARNESS

RECORD = "alert.notified"
SEND_JOB = "alerts.send"
_PREFIXES = {"repeat": "Still firing: ", "escalation": "Escalated: "}


def notify(
    log: Log, groups: Sequence[Group], reason: str, incident: Incident | None = None
) -> Notification:
    title, body = wording.describe(groups)
    notification = store.add(
        Notification(
            team_id=log.team_id,
            seq=log.seq + 1,
            at=log.now,
            delivery=Notification.IMMEDIATE if incident else Notification.DIGEST,
            reason=reason,
            severity=wording.worst(groups),
            count=wording.count(groups),
            title=truncate(_PREFIXES.get(reason, "") + title, MAX_TITLE),
            body=body,
            incident_id=incident.pk if incident else None,
        )
    )
    fields = ("delivery", "reason", "severity", "count")
    data = {name: getattr(notification, name) for name in fields}
    data |= {"notification": notification.pk, "incident": notification.incident_id}
    log.record(RECORD, HARNESS, groups[0].owner, body=notification.title, data=data)
    for receiver in policy_of(log.roster).receivers:
        if (
            SEVERITY_RANK[notification.severity] >= SEVERITY_RANK[receiver.severity]
            and (incident or receiver.digests)
            and (not receiver.escalations_only or (incident and incident.escalated))
        ):
            Unsent.objects.create(receiver_id=receiver.pk, notification_id=notification.pk)
            schedule(SEND_JOB, str(receiver.pk), log.now, receiver_id=receiver.pk)
    return notification
