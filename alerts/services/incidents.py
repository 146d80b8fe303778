"""Incidents, from opening through repeats and escalation to closing, and their notifications."""

from collections.abc import Collection, Sequence
from itertools import filterfalse

from django.db.models import Exists, OuterRef

from alerts import holds, sql
from alerts.formats.limits import MAX_TITLE
from alerts.formats.report import truncate
from alerts.models import Group, Incident, Notification, Unsent
from alerts.policy import Muter, get_policy
from alerts.routing.matcher import SEVERITY_RANK, max_severity
from alerts.services.rate_limits import schedule_release
from alerts.services.receivers import schedule_send
from alerts.summaries import count_firing, headline, summarise
from channels_core import clock, needs
from channels_core.jobs.queue import cancel, schedule
from channels_core.log.transaction import Log, open_log
from channels_core.vocabulary import HARNESS
from channels_core.wakeups import ALERTING

NEED = "alert"  # the reason under "Needs you"; the need's seq is `Incident.seq`
CHANGED = "alert.changed"  # the record that wakes live pages when nothing else was logged
STORM_PREFIX = "Storm, newest: "
REMIND_JOB = "alerts.remind"
_TITLE_PREFIXES = {"repeat": "Still firing: ", "escalation": "Escalated: "}
_MAX_REMINDED_GROUPS = 5000


def create_notification(
    log: Log, groups: Sequence[Group], reason: str, incident: Incident | None = None
) -> int:
    """A row, a record that wakes live pages, and a queued copy for each receiver."""
    title, body = summarise(groups)
    row = Notification(
        team_id=log.team_id,
        seq=log.seq + 1,
        at=log.now,
        delivery=Notification.IMMEDIATE if incident else Notification.DIGEST,
        reason=reason,
        severity=max_severity(group.severity for group in groups),
        count=count_firing(groups),
        title=truncate(_TITLE_PREFIXES.get(reason, "") + title, MAX_TITLE),
        body=body,
        incident_id=incident.pk if incident else None,
    )
    sql.insert_row(row)
    data = {name: getattr(row, name) for name in ("delivery", "reason", "severity", "count")}
    data |= {"notification": row.pk, "incident": row.incident_id}
    log.record("alert.notified", HARNESS, groups[0].owner, body=row.title, data=data)
    for receiver in get_policy(log.roster).receivers:
        if (
            SEVERITY_RANK[row.severity] >= SEVERITY_RANK[receiver.severity]
            and (incident or receiver.digests)
            and (not receiver.escalations_only or (incident and incident.escalated))
        ):
            Unsent.objects.create(receiver_id=receiver.pk, notification_id=row.pk)
            schedule_send(log, receiver.pk)
    return row.pk


def open_incident(log: Log, cause: str, groups: Sequence[Group], reason: str) -> None:
    incident = _create_incident(log, cause, groups, _title(groups))
    sent = create_notification(log, groups, reason, incident)
    sql.update_groups(groups, operator_wait="", incident_id=incident.pk, notification_id=sent)


def join_incident(log: Log, cause: str, groups: Sequence[Group], within: int) -> bool:
    """Joining notifies nobody, so only an incident that opened `within` this time is joined."""
    if ids := sql.join_incident(log, cause, within, count_firing(groups)):
        sql.update_groups(groups, operator_wait="", incident_id=ids[0], notification_id=ids[1])
    return bool(ids)


def add_to_storm(log: Log, cause: str, groups: Sequence[Group]) -> None:
    """Show them to the operator now, in an incident whose notification comes later."""
    title, severity = STORM_PREFIX + _title(groups), max_severity(g.severity for g in groups)
    if incident_id := sql.join_storm(log, cause, title, severity):
        log.to_wake.add(ALERTING)
    else:
        incident_id = _create_incident(log, cause, groups, title).pk
        log.record(CHANGED, HARNESS, groups[0].owner, data={"incident": incident_id})
    sql.update_groups(groups, operator_wait=holds.STORM, incident_id=incident_id)
    schedule_release(log, holds.STORM, log.now + holds.STORM_WINDOW)


def notify_of_storm(log: Log, groups: Sequence[Group]) -> None:
    ids = {group.incident_id or 0 for group in groups}
    sent = create_notification(log, groups, "new", Incident.objects.get(pk=max(ids)))
    sql.update_groups(groups, operator_wait="", notification_id=sent)
    # Or the first failure of a later storm would join an incident that was already notified.
    Incident.objects.filter(pk__in=ids).update(cause="")


def _title(groups: Sequence[Group]) -> str:
    first, count = groups[0], count_firing(groups)
    return first.title if count == first.total == 1 else headline(groups, count)


def _create_incident(log: Log, cause: str, groups: Sequence[Group], title: str) -> Incident:
    """The caller writes the next entry, whose seq identifies the incident under "Needs you"."""
    first, routing = groups[0], groups[0].routing
    incident = Incident(
        team_id=log.team_id,
        cause=cause,
        title=title,
        severity=max_severity(group.severity for group in groups),
        owner=first.owner,
        seq=log.seq + 1,
        opened_at=log.now,
        repeat=routing.repeat,
        escalate_at=routing.escalate_after and log.now + routing.escalate_after,
    )
    sql.insert_row(incident)
    if any(group.needs_listing for group in groups):
        needs.open_need(log, NEED, incident.seq, first.owner or first.sender)
    _schedule_reminder(log, incident)
    return incident


def close_finished(log: Log, incident_ids: Collection[int]) -> None:
    """Resolve those that have nothing firing, and release what they inhibited."""
    if not incident_ids:
        return
    firing = Group.objects.filter(team_id=log.team_id, incident_id=OuterRef("pk"), firing__gt=0)
    finished = Incident.objects.filter(~Exists(firing), pk__in=incident_ids, resolved_at=None)
    for incident in finished:
        _stop_paging(log, incident)
    finished.update(resolved_at=log.now)
    if Group.objects.filter(team_id=log.team_id, operator_wait=holds.INHIBITED).exists():
        schedule_release(log, holds.INHIBITED, log.now)


def mark_acknowledged(log: Log, incident: Incident, by: str) -> None:
    if incident.acknowledged_at or incident.resolved_at:
        return
    Incident.objects.filter(pk=incident.pk).update(acknowledged_at=log.now, acknowledged_by=by)
    _stop_paging(log, incident)
    data = {"incident": incident.pk}
    log.record("alert.acknowledged", by, incident.owner, body=incident.title, data=data)


def _stop_paging(log: Log, incident: Incident) -> None:
    needs.close_needs(log, [incident.seq], NEED)
    cancel(REMIND_JOB, str(incident.pk))


def _schedule_reminder(log: Log, incident: Incident, at: int | None = None) -> None:
    repeat_at = incident.repeat and log.now + incident.repeat
    escalate_at = None if incident.escalated else incident.escalate_at
    if at := at or min(filter(None, [repeat_at, escalate_at]), default=None):
        schedule(REMIND_JOB, str(incident.pk), at, team_id=log.team_id, incident_id=incident.pk)


def repeat_or_escalate(team_id: int, incident_id: int) -> None:
    with open_log(team_id) as log:
        cancel(REMIND_JOB, str(incident_id))  # with the notification, so a crash cannot send two
        waiting = Incident.objects.filter(pk=incident_id, acknowledged_at=None, resolved_at=None)
        if (incident := waiting.first()) is None:
            return
        policy = get_policy(log.roster)
        muter = Muter(policy, log.now)
        firing = Group.objects.filter(team_id=team_id, incident_id=incident_id, firing__gt=0)
        groups = list(filterfalse(muter.mutes_group, firing.order_by("pk")[:_MAX_REMINDED_GROUPS]))
        if not groups or (incident.severity != "critical" and policy.is_quiet(log.now)):
            # A silence or the quiet hours can be ended early, so check again soon.
            _schedule_reminder(log, incident, log.now + clock.MINUTE)
            return
        escalates = not incident.escalated and (incident.escalate_at or log.now + 1) <= log.now
        if escalates:
            incident.escalated = True
            waiting.update(escalated=True)
        create_notification(log, groups, "escalation" if escalates else "repeat", incident)
        _schedule_reminder(log, incident)
