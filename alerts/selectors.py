"""Reading alerts, incidents, notifications, pending digests and silences, as plain data."""

from typing import Annotated, Any, Literal

import orjson
from django.db.models import QuerySet, Sum
from pydantic import Field

from alerts import waits
from alerts.models import Alert, Group, Incident, Notification, Silence
from alerts.notifying.operator import digest_terms
from alerts.routing.matcher import load_routing
from channels_core import clock
from channels_core.errors import NotFound
from channels_core.i18n import Sentence
from channels_core.long_poll import NotYet, long_poll
from channels_core.models import Job
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.threads import in_thread
from channels_core.validation import Strict, Text
from channels_core.vocabulary import MemberType, Role
from channels_core.wakeups import WATCHERS

Data = dict[str, Any]
Id = Annotated[int, Field(ge=0, lt=2**63)]
_LOOK_AT_MOST_EVERY = 0.01  # seconds; a busy team wakes its watchers on every commit
_NOTIFICATION = ("id", "seq", "at", "delivery", "reason", "severity", "count", "title", "body")


class Page(Strict):
    before: Id | None = Field(None, description="Only those below this id.")
    limit: int = Field(100, ge=1, le=1000)


class StatusPage(Page):
    status: Literal["firing", "resolved"] | None = None


class AlertQuery(StatusPage):
    type: Text | None = None
    owner: Text | None = None
    message: Id | None = Field(None, description="The seq of a summary in an agent's inbox.")
    incident: Id | None = None
    notification: Id | None = None


class NotificationQuery(Page):
    after: Id | None = Field(None, description="Only those above this id, and oldest first.")
    wait: float = Field(0, ge=0, le=300, description="Seconds to wait while there is none.")


def list_alerts(roster: Roster, actor: Actor, query: AlertQuery) -> list[Data]:
    """Newest first. A human sees all, an agent what it owns, and a system what it sent."""
    rows = Alert.objects.filter(**_visible(roster, actor))
    for column, value in (
        ("message_seq", query.message),
        ("incident_id", query.incident),
        ("notification_id", query.notification),
    ):
        if value is not None:
            groups = Group.objects.filter(team_id=roster.team_id, **{column: value})
            rows = rows.filter(group__in=groups)
    wanted = {
        "group__type": query.type,
        "group__owner": query.owner,
        "pk__lt": query.before,
        "resolved_at__isnull": query.status and query.status == "firing",
    }
    rows = rows.filter(**{name: value for name, value in wanted.items() if value is not None})
    return list(map(_alert_data, rows.select_related("group").order_by("-pk")[: query.limit]))


def get_alert(roster: Roster, actor: Actor, alert_id: int) -> Data:
    found = Alert.objects.filter(pk=alert_id, **_visible(roster, actor)).select_related("group")
    for alert in found:
        return _alert_data(alert)
    raise NotFound(
        Sentence(
            "There is no alert %(id)s that %(member)s may read.", id=alert_id, member=actor.name
        )
    )


def _visible(roster: Roster, actor: Actor) -> Data:
    member = roster.admit(actor)
    if member.role:
        return {"team_id": roster.team_id}
    own = "group__owner" if member.type is MemberType.AGENT else "group__sender"
    return {"team_id": roster.team_id, own: actor.name}


def _alert_data(alert: Alert) -> Data:
    group = alert.group
    shared = ("type", "severity", "sender", "source", "format", "branch", "commit", "owner", "at")
    own = ("id", "title", "body", "path", "line", "url", "times", "last_at", "resolved_at")
    return {
        **{name: getattr(alert, name) for name in own},
        **{name: getattr(group, name) for name in shared},
        "status": "resolved" if alert.resolved_at else "firing",
        "resolved_by": alert.resolved_by or None,
        "rule": alert.code,
        "labels": orjson.loads(alert.labels),
        "routing": load_routing(group.verdict)._asdict(),
        "waits_for": None if alert.resolved_at else waits.in_words(group.operator_wait),
        "incident": group.incident_id,
        "notification": group.notification_id,
        "message": group.message_seq,
    }


def list_incidents(roster: Roster, actor: Actor, query: StatusPage) -> list[Data]:
    """Newest first. `seq` is that of the incident's item under "Needs you"."""
    roster.admit(actor, Role.VIEWER)
    rows = Incident.objects.filter(team_id=roster.team_id, pk__lt=query.before or 2**62)
    if query.status:
        rows = rows.filter(resolved_at__isnull=query.status == "firing")
    shown = ("id", "seq", "title", "severity", "owner", "opened_at", "escalated")
    ending = ("acknowledged_at", "acknowledged_by", "resolved_at")
    found: list[Data] = [
        dict(row) for row in rows.order_by("-pk").values(*shown, *ending)[: query.limit]
    ]
    members = Group.objects.filter(
        team_id=roster.team_id, incident_id__in=[row["id"] for row in found]
    )
    firing = dict(members.values_list("incident_id").annotate(Sum("firing")))
    return [row | {"firing": firing.get(row["id"], 0)} for row in found]


def list_notifications(roster: Roster, actor: Actor, query: NotificationQuery) -> list[Data]:
    roster.admit(actor, Role.VIEWER)
    rows = Notification.objects.filter(team_id=roster.team_id)
    if query.before is not None:
        rows = rows.filter(pk__lt=query.before)
    rows = (
        rows.order_by("-seq")
        if query.after is None
        else rows.filter(pk__gt=query.after).order_by("pk")
    )
    names = (*_NOTIFICATION, "incident")
    found = rows.values_list(*_NOTIFICATION, "incident_id")[: query.limit]
    return [dict(zip(names, row, strict=True)) for row in found]


async def wait_for_notifications(actor: Actor, query: NotificationQuery) -> list[Data]:
    def read() -> list[Data]:
        return list_notifications(current_roster(actor.team_id), actor, query)

    async def look(patient: bool) -> list[Data] | NotYet:
        found = await in_thread(read)
        return NotYet() if patient and not found else found

    return await long_poll(actor.team_id, WATCHERS, query.wait, look, rest=_LOOK_AT_MOST_EVERY)


def pending_digests(roster: Roster, actor: Actor) -> list[Data]:
    """Each with how many alerts it holds, and when it is due at the latest."""
    roster.admit(actor, Role.VIEWER)
    waiting = Group.objects.filter(
        team_id=roster.team_id, operator_wait__gt="", operator_wait__startswith=waits.DIGEST
    )
    digests = []
    for wait, count in waiting.values_list("operator_wait").annotate(Sum("firing")):
        every, or_count = digest_terms(wait)
        timer = Job.objects.filter(name=waits.JOB, key=f"{roster.team_id}:{wait}")
        due_at = timer.values_list("due_at", flat=True).first()
        digests.append({"count": count, "every": every, "or_count": or_count, "due_at": due_at})
    return digests


def list_silences(roster: Roster, actor: Actor) -> list[Data]:
    roster.admit(actor, Role.VIEWER)
    running = Silence.objects.filter(team_id=roster.team_id, ends_at__gt=clock.now())
    return list(map(silence_data, running.order_by("ends_at")))


def silence_data(silence: Silence) -> Data:
    names = ("id", "match", "comment", "author", "starts_at", "ends_at")
    return {name: getattr(silence, name) for name in names}


def firing_incidents(team_id: int) -> QuerySet[Incident]:
    return Incident.objects.filter(team_id=team_id, resolved_at=None)
