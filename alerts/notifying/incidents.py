"""An incident's life: opened, joined, repeated, escalated, and ended."""

from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef

from alerts import store, waits
from alerts.models import Group, Incident
from alerts.notifying import wording
from alerts.notifying.notifications import notify
from alerts.routing.config import is_quiet
from alerts.routing.hiding import Hider
from alerts.routing.matcher import SEVERITY_RANK, load_routing
from alerts.routing.policy import policy_of
from channels_core import clock, needs, sql
from channels_core.jobs.queue import cancel, schedule
from channels_core.log.transaction import Log, open_log
from channels_core.vocabulary import HARNESS
from channels_core.wakeups import ALERTING

NEED = "alert"  # the reason under "Needs you"; the need's seq is `Incident.seq`
CHANGED = "alert.changed"  # the record that wakes live pages when nothing else was logged
STORM_LEAD_IN = "Storm, newest: "
REMIND_JOB = "alerts.remind"
_MOST_GROUPS = 5000


def open_incident(log: Log, cause: str, groups: Sequence[Group], reason: str) -> None:
    incident = _create(log, cause, groups, _title(groups))
    notification = notify(log, groups, reason, incident)
    store.change(groups, operator_wait="", incident_id=incident.pk, notification_id=notification.pk)


def show_in_storm(log: Log, cause: str, groups: Sequence[Group]) -> None:
    """Put them before the operator now, in an incident whose notification comes later."""
    title, severity = STORM_LEAD_IN + _title(groups), wording.worst(groups)
    found = sql.run(
        "SELECT id, severity FROM alert_incident "
        "WHERE team_id = %s AND cause = %s AND resolved_at IS NULL AND acknowledged_at IS NULL",
        *(log.team_id, cause),
    )
    if found:
        incident_id, before = found[0]
        sql.run(
            "UPDATE alert_incident SET title = %s, severity = %s WHERE id = %s",
            *(title, max(before, severity, key=SEVERITY_RANK.__getitem__), incident_id),
        )
        log.to_wake.add(ALERTING)
    else:
        incident_id = _create(log, cause, groups, title).pk
        log.record(CHANGED, HARNESS, groups[0].owner, data={"incident": incident_id})
    store.change(groups, operator_wait=waits.STORM, incident_id=incident_id)
    waits.end_by(log, waits.STORM, log.now + waits.STORM_WINDOW)


def notify_of_storm(log: Log, groups: Sequence[Group]) -> None:
    shown = {group.incident_id or 0 for group in groups}
    newest = Incident.objects.get(pk=max(shown))
    store.change(groups, operator_wait="", notification_id=notify(log, groups, "new", newest).pk)
    # Or the first failure of a later storm would join an incident that is old news.
    Incident.objects.filter(pk__in=shown).update(cause="")


def _title(groups: Sequence[Group]) -> str:
    first, count = groups[0], wording.count(groups)
    return first.title if count == first.total == 1 else wording.kinds(groups, count)


def _create(log: Log, cause: str, groups: Sequence[Group], title: str) -> Incident:
    """The caller writes the next entry, by which the incident is known under "Needs you"."""
    first = groups[0]
    verdict = load_routing(first.verdict)
    incident = store.add(
        Incident(
            team_id=log.team_id,
            cause=cause,
            title=title,
            severity=wording.worst(groups),
            owner=first.owner,
            seq=log.seq + 1,
            opened_at=log.now,
            repeat=verdict.repeat,
            escalate_at=verdict.escalate_after and log.now + verdict.escalate_after,
        )
    )
    if any(group.needs_listing for group in groups):
        needs.open_need(log, NEED, incident.seq, first.owner or first.sender)
    _set_reminder(log, incident)
    return incident


def join(log: Log, cause: str, groups: Sequence[Group], within: int) -> bool:
    """Add to a recent open incident with this cause, if any. Its notification's count grows.

    Joining is silent, so an old incident must not swallow what is news.
    """
    found = sql.run(
        "SELECT i.id, n.id FROM alert_incident i JOIN alert_notification n "
        "ON n.team_id = i.team_id AND n.seq = i.seq "
        "WHERE i.team_id = %s AND i.cause = %s AND i.resolved_at IS NULL AND i.opened_at > %s",
        *(log.team_id, cause, log.now - within),
    )
    for incident_id, notification_id in found[:1]:
        store.change(
            groups, operator_wait="", incident_id=incident_id, notification_id=notification_id
        )
        sql.run(
            "UPDATE alert_notification SET count = count + %s WHERE id = %s",
            *(wording.count(groups), notification_id),
        )
    return bool(found)


def close_finished(log: Log, incident_ids: Collection[int]) -> None:
    """End those that have nothing firing, and let out what they were hiding."""
    if not incident_ids:
        return
    firing = Group.objects.filter(team_id=log.team_id, incident_id=OuterRef("pk"), firing__gt=0)
    finished = Incident.objects.filter(~Exists(firing), pk__in=incident_ids, resolved_at=None)
    for incident in finished:
        stand_down(log, incident)
    finished.update(resolved_at=log.now)
    if store.groups_where(log, "operator_wait = %s", waits.INHIBITED, limit=1):
        waits.end_by(log, waits.INHIBITED, log.now)


def acknowledge(log: Log, incident: Incident, by: str) -> None:
    if incident.acknowledged_at or incident.resolved_at:
        return
    Incident.objects.filter(pk=incident.pk).update(acknowledged_at=log.now, acknowledged_by=by)
    stand_down(log, incident)
    data = {"incident": incident.pk}
    log.record("alert.acknowledged", by, incident.owner, body=incident.title, data=data)


def stand_down(log: Log, incident: Incident) -> None:
    needs.close_needs(log, [incident.seq], NEED)
    cancel(REMIND_JOB, str(incident.pk))


def _set_reminder(log: Log, incident: Incident, at: int | None = None) -> None:
    due = [
        at,
        incident.repeat and log.now + incident.repeat,
        None if incident.escalated else incident.escalate_at,
    ]
    if at := at or min(filter(None, due), default=None):
        schedule(REMIND_JOB, str(incident.pk), at, team_id=log.team_id, incident_id=incident.pk)


def remind(team_id: int, incident_id: int) -> None:
    with open_log(team_id) as log:
        cancel(REMIND_JOB, str(incident_id))  # with the notification, so a crash cannot send two
        waiting = Incident.objects.filter(pk=incident_id, acknowledged_at=None, resolved_at=None)
        if (incident := waiting.first()) is None:
            return
        policy = policy_of(log.roster)
        hider = Hider(policy, log.now)
        members = "incident_id = %s AND firing > 0"
        groups = store.groups_where(log, members, incident_id, limit=_MOST_GROUPS)
        shown = [group for group in groups if not hider.hides_group(group)]
        quiet = incident.severity != "critical" and is_quiet(policy.section.quiet_hours, log.now)
        if quiet or not shown:
            # A silence or the quiet hours can be ended early, so look again soon.
            _set_reminder(log, incident, log.now + clock.MINUTE)
            return
        escalates = not incident.escalated and (incident.escalate_at or log.now + 1) <= log.now
        if escalates:
            incident.escalated = True
            waiting.update(escalated=True)
        notify(log, shown, "escalation" if escalates else "repeat", incident)
        _set_reminder(log, incident)
