"""Redacting an alert, or an entry that quotes it, erases every other copy of its text."""

import re

from django.db.models import Min, Q, QuerySet

from alerts.formats.limits import MAX_TITLE
from alerts.models import Alert, Group, Incident, Notification
from alerts.services.actions import get_alert_row
from alerts.services.incidents import STORM_PREFIX
from channels_core.log.chain import REDACTED
from channels_core.log.transaction import Log
from channels_core.models import LogRow
from channels_core.redaction import erase_bodies
from channels_core.registry import registry
from channels_core.teams.roster import Actor
from channels_core.vocabulary import HARNESS, Channel, Role, Status

_PREFIX = re.compile(f"^(- |Resolved: |Still firing: |Escalated: |{STORM_PREFIX})")
_RECORDS = ("alert.notified", "alert.acknowledged", "alert.resolved")
_ABOUT_ALERTS = Q(status=Status.RECORD, kind__in=_RECORDS) | Q(recipient_channel=Channel.ALERT)


def redact_alert(log: Log, actor: Actor, alert_id: int) -> None:
    alert = get_alert_row(log, actor, alert_id, Role.ADMIN)
    _erase_alerts(log, Alert.objects.filter(pk=alert.pk))
    log.record("alert.redacted", actor.name, data={"alert_id": alert_id})


def redact_alerts_of_entry(log: Log, seq: int, text: str) -> None:
    entry = LogRow.objects.filter(_ABOUT_ALERTS, team_id=log.team_id, seq=seq).first()
    if entry is None:
        return
    source = Q(message_seq=seq)
    notifications = Notification.objects.filter(team_id=log.team_id, seq=seq)
    for sent in notifications:
        source |= Q(notification_id=sent.pk) | Q(incident_id=sent.incident_id or 0)
        text += f"\n{sent.body}"
    notifications.update(title=REDACTED, body="")
    alerts = Alert.objects.filter(team_id=log.team_id)
    groups = Group.objects.filter(source, team_id=log.team_id)
    if groups.exists():
        _erase_alerts(log, alerts.filter(group__in=groups))
    else:  # a resolution, an acknowledgement, or a message that a later one superseded
        _erase_alerts(log, alerts.filter(title__in=_titles_in(text), group__at__lte=entry.at))


def _erase_alerts(log: Log, alerts: QuerySet[Alert]) -> None:
    groups = Group.objects.filter(pk__in=alerts.values("group_id"))
    since = groups.aggregate(since=Min("at"))["since"]
    if since is None:
        return
    titles = set(alerts.values_list("title", flat=True))
    incidents = Incident.objects.filter(pk__in=groups.values("incident_id"))
    notifications = Notification.objects.filter(team_id=log.team_id)
    quoting = Q(pk__in=groups.values("notification_id")) | Q(incident_id__in=incidents.values("pk"))
    copies = set(notifications.filter(quoting).values_list("seq", flat=True))
    copies.update(filter(None, groups.values_list("message_seq", flat=True)))
    copies |= _find_quotes(log, titles, since, max(copies, default=0))
    entries = LogRow.objects.filter(team_id=log.team_id).exclude(salt=b"")
    for seq in sorted(copies):
        notifications.filter(seq=seq).update(title=REDACTED, body="")
        for body in list(entries.filter(seq=seq).values_list("body", flat=True)):
            erase_bodies(log, HARNESS, [seq])
            for redactor in registry().redactors:
                if redactor is not redact_alerts_of_entry:
                    redactor(log, seq, body)
    erase_bodies(log, HARNESS, [])  # empties the journal even if no entry held the text
    incidents.update(title=REDACTED)
    groups.update(title=REDACTED, notes="")
    alerts.update(title=REDACTED, body="", labels="{}", code="", path="", url="")


def _find_quotes(log: Log, titles: set[str], since: int, last_sent: int) -> set[int]:
    """Entries that no group points to: earlier messages, acknowledgements and resolutions."""
    log.flush()
    endings = Q(body__startswith="Resolved: ") | Q(kind__in=_RECORDS[1:])
    entries = LogRow.objects.filter(_ABOUT_ALERTS, endings | Q(seq__lt=last_sent))
    return {
        seq
        for rows in (entries, Notification.objects.filter(seq__lt=last_sent))
        for seq, body in rows.filter(team_id=log.team_id, at__gte=since).values_list("seq", "body")
        if not titles.isdisjoint(_titles_in(body))
    }


def _titles_in(text: str) -> set[str]:
    """A title takes a whole line, except for a prefix and a location in brackets."""
    found = set()
    for line in text.splitlines():
        bare = _PREFIX.sub("", line)
        places = re.finditer(r" \(", bare[: MAX_TITLE + 2])
        found |= {line, bare, *(bare[: place.start()] for place in places)}
    return found - {REDACTED}
