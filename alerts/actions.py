"""What an operator does about alerts. Each is a record in the log."""

from typing import Annotated

from pydantic import Field

from alerts import waits
from alerts.batch import CHUNK_SIZE
from alerts.intake.resolving import resolve_rows
from alerts.models import Alert, Incident, Silence
from alerts.notifying import incidents
from alerts.notifying.agents import tell_resolutions
from alerts.redaction import erase_alerts
from alerts.routing.config import Match
from channels_core.errors import Conflict, NotFound
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.teams.roster import Actor
from channels_core.validation import Duration, Strict, Text, write_duration
from channels_core.vocabulary import Role


class NewSilence(Strict):
    match: Match = Field(description="As in a rule. An empty one silences everything.")
    duration: Duration
    comment: Annotated[Text, Field(max_length=500)] = ""


def acknowledge_incident(log: Log, actor: Actor, incident_id: int) -> None:
    """It goes on firing, but no longer repeats, escalates or waits under "Needs you"."""
    log.roster.admit(actor, Role.OPERATOR)
    incidents.acknowledge(log, _incident(log, incident_id), actor.name)


def resolve_incident(log: Log, actor: Actor, incident_id: int) -> None:
    log.roster.admit(actor, Role.OPERATOR)
    incident = _incident(log, incident_id)
    members = Alert.objects.filter(
        group__team_id=log.team_id,
        group__incident_id=incident_id,
        resolved_at=None,
    )
    resolve(log, list(members.values_list("pk", flat=True)), actor.name, incident.title)


def acknowledge_alert(log: Log, actor: Actor, alert_id: int) -> None:
    log.roster.admit(actor, Role.OPERATOR)
    incident_id = _alert(log, alert_id).group.incident_id
    if incident_id is None:
        raise Conflict(
            Sentence(
                "Alert %(id)s is in no incident, so it waits for no acknowledgement.", id=alert_id
            )
        )
    acknowledge_incident(log, actor, incident_id)


def resolve_alert(log: Log, actor: Actor, alert_id: int) -> None:
    log.roster.admit(actor, Role.OPERATOR)
    alert = _alert(log, alert_id)
    resolve(log, [] if alert.resolved_at else [alert_id], actor.name, alert.title)


def redact_alert(log: Log, actor: Actor, alert_id: int) -> None:
    """Erase its words for good, also where no message or notification has told of it yet."""
    log.roster.admit(actor, Role.ADMIN)
    erase_alerts(log, Alert.objects.filter(pk=_alert(log, alert_id).pk))
    log.record("alert.redacted", actor.name, data={"alert_id": alert_id})


def resolve(log: Log, ids: list[int], by: str, title: str) -> None:
    if not ids:
        return
    touched: set[int] = set()
    for start in range(0, len(ids), CHUNK_SIZE):
        touched |= resolve_rows(log, ids[start : start + CHUNK_SIZE], by)
    incidents.close_finished(log, touched)
    log.record("alert.resolved", by, body=title, data={"count": len(ids)})
    tell_resolutions(log)


def add_silence(log: Log, actor: Actor, given: NewSilence) -> Silence:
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
    return silence


def end_silence(log: Log, actor: Actor, silence_id: int) -> None:
    log.roster.admit(actor, Role.OPERATOR)
    running = Silence.objects.filter(team_id=log.team_id, pk=silence_id, ends_at__gt=log.now)
    if not running.update(ends_at=log.now):
        raise NotFound(Sentence("No silence %(id)s is running.", id=silence_id))
    log.record("alert.unsilenced", actor.name, data={"silence": silence_id})
    log.roster_changed()
    waits.end_by(log, f"{waits.SILENCE}{silence_id}", log.now)


def _incident(log: Log, incident_id: int) -> Incident:
    incident = Incident.objects.filter(team_id=log.team_id, pk=incident_id).first()
    if incident is None:
        raise NotFound(Sentence("There is no incident %(id)s.", id=incident_id))
    return incident


def _alert(log: Log, alert_id: int) -> Alert:
    alert = Alert.objects.filter(team_id=log.team_id, pk=alert_id).select_related("group").first()
    if alert is None:
        raise NotFound(Sentence("There is no alert %(id)s.", id=alert_id))
    return alert
