"""What an operator does about alerts: acknowledge, resolve and silence. Each writes a record."""

from alerts import holds, schemas, sql
from alerts.batch import CHUNK_SIZE
from alerts.models import Alert, Incident, Silence
from alerts.services import incidents
from alerts.services.agent_messages import send_resolutions
from alerts.services.rate_limits import schedule_release
from channels_core.errors import Conflict, NotFound
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.schemas import from_row
from channels_core.teams.roster import Actor
from channels_core.validation import write_duration
from channels_core.vocabulary import Role


def acknowledge_incident(log: Log, actor: Actor, incident_id: int) -> None:
    """It goes on firing, but no longer repeats, escalates or waits under "Needs you"."""
    incidents.mark_acknowledged(log, _get_incident(log, actor, incident_id), actor.name)


def resolve_incident(log: Log, actor: Actor, incident_id: int) -> None:
    incident = _get_incident(log, actor, incident_id)
    firing = Alert.objects.filter(
        group__team_id=log.team_id, group__incident_id=incident_id, resolved_at=None
    )
    resolve_alerts(log, list(firing.values_list("pk", flat=True)), actor.name, incident.title)


def acknowledge_alert(log: Log, actor: Actor, alert_id: int) -> None:
    if incident_id := get_alert_row(log, actor, alert_id).group.incident_id:
        return acknowledge_incident(log, actor, incident_id)
    raise Conflict(
        Sentence("Alert %(id)s is in no incident, so it waits for no acknowledgement.", id=alert_id)
    )


def resolve_alert(log: Log, actor: Actor, alert_id: int) -> None:
    alert = get_alert_row(log, actor, alert_id)
    resolve_alerts(log, [] if alert.resolved_at else [alert_id], actor.name, alert.title)


def resolve_alerts(log: Log, ids: list[int], by: str, title: str) -> None:
    if not ids:
        return
    incident_ids: set[int] = set()
    for start in range(0, len(ids), CHUNK_SIZE):
        incident_ids |= sql.mark_resolved(log, ids[start : start + CHUNK_SIZE], by)
    incidents.close_finished(log, incident_ids)
    log.record("alert.resolved", by, body=title, data={"count": len(ids)})
    send_resolutions(log)


def add_silence(log: Log, actor: Actor, given: schemas.NewSilence) -> schemas.Silence:
    log.roster.admit(actor, Role.OPERATOR)
    silence = Silence.objects.create(
        team_id=log.team_id,
        match=given.match.model_dump(exclude_defaults=True),
        comment=given.comment,
        author=actor.name,
        starts_at=log.now,
        ends_at=log.now + given.duration,
    )
    body = f"For {write_duration(given.duration)}. {given.comment}".strip()
    data = {"silence": silence.pk, "match": silence.match}
    log.record("alert.silenced", actor.name, body=body, data=data)
    log.roster_changed()
    return from_row(schemas.Silence, silence)


def end_silence(log: Log, actor: Actor, silence_id: int) -> None:
    log.roster.admit(actor, Role.OPERATOR)
    active = Silence.objects.filter(team_id=log.team_id, pk=silence_id, ends_at__gt=log.now)
    if not active.update(ends_at=log.now):
        raise NotFound(Sentence("No silence %(id)s is running.", id=silence_id))
    log.record("alert.unsilenced", actor.name, data={"silence": silence_id})
    log.roster_changed()
    schedule_release(log, f"{holds.SILENCE}{silence_id}", log.now)


def _get_incident(log: Log, actor: Actor, incident_id: int) -> Incident:
    log.roster.admit(actor, Role.OPERATOR)
    if incident := Incident.objects.filter(team_id=log.team_id, pk=incident_id).first():
        return incident
    raise NotFound(Sentence("There is no incident %(id)s.", id=incident_id))


def get_alert_row(log: Log, actor: Actor, alert_id: int, role: Role = Role.OPERATOR) -> Alert:
    log.roster.admit(actor, role)
    if alert := Alert.objects.filter(team_id=log.team_id, pk=alert_id).first():
        return alert
    raise NotFound(Sentence("There is no alert %(id)s.", id=alert_id))
