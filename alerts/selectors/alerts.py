"""Alerts, their groups and silences."""

from collections import Counter

import orjson
from django.db.models import F, Max, QuerySet

from alerts import holds, schemas
from alerts.models import Alert, Group, Silence
from alerts.routing.matcher import load_routing
from channels_core import clock
from channels_core.errors import Invalid, NotFound
from channels_core.i18n import Sentence
from channels_core.models import Member
from channels_core.teams.roster import Actor, Roster
from channels_core.text import join_names, quoted
from channels_core.vocabulary import MemberType, Role

_FROM_GROUP = ("type", "severity", "sender", "source", "format", "branch", "commit", "owner", "at")


def list_alerts(roster: Roster, actor: Actor, query: schemas.AlertQuery) -> list[schemas.Alert]:
    rows = _visible_alerts(roster, actor)
    for column, value in (
        ("message_seq", query.message),
        ("incident_id", query.incident),
        ("notification_id", query.notification),
    ):
        if value is not None:
            groups = Group.objects.filter(team_id=roster.team_id, **{column: value})
            rows = rows.filter(group__in=groups)
    filters = {
        "group__type": query.type,
        "group__owner": query.owner,
        "pk__lt": query.before,
        "resolved_at__isnull": query.status and query.status == "firing",
    }
    rows = rows.filter(**{name: value for name, value in filters.items() if value is not None})
    return list(map(_describe_alert, rows.order_by("-pk")[: query.limit]))


def get_alert(roster: Roster, actor: Actor, alert_id: int) -> schemas.Alert:
    if alert := _visible_alerts(roster, actor).filter(pk=alert_id).first():
        return _describe_alert(alert)
    raise NotFound(
        Sentence(
            "There is no alert %(id)s that %(member)s may read.", id=alert_id, member=actor.name
        )
    )


def _visible_alerts(roster: Roster, actor: Actor) -> QuerySet[Alert]:
    """A human sees all, an agent what it owns, and a system what it sent."""
    member = roster.admit(actor)
    rows = Alert.objects.filter(team_id=roster.team_id).select_related("group")
    own = "group__owner" if member.type is MemberType.AGENT else "group__sender"
    return rows if member.role else rows.filter(**{own: actor.name})


def _describe_alert(alert: Alert) -> schemas.Alert:
    group = alert.group
    hold = "digest" if group.operator_wait.startswith(holds.DIGEST) else group.operator_wait
    return schemas.from_row(
        schemas.Alert,
        alert,
        **{name: getattr(group, name) for name in _FROM_GROUP},
        status="resolved" if alert.resolved_at else "firing",
        resolved_by=alert.resolved_by or None,
        rule=alert.code,
        labels=orjson.loads(alert.labels),
        routing=load_routing(group.verdict),
        waits_for=None if alert.resolved_at else hold or None,
        incident=group.incident_id,
        notification=group.notification_id,
        message=group.message_seq,
    )


def check_owner(roster: Roster, to: str) -> None:
    if not to or roster.graph.types.get(to) is MemberType.AGENT:
        return
    # A deactivated agent's alerts go to the next owner rather than back to a CI job's log.
    if not Member.objects.filter(team_id=roster.team_id, name=to, type=MemberType.AGENT).exists():
        names = {"to": quoted(to), "agents": join_names(roster.graph.agents)}
        raise Invalid(Sentence("to: no agent is named %(to)s. Valid names: %(agents)s.", **names))


def count_held_alerts(team_id: int, hold: str, limit: int) -> list[Counter[str]]:
    """Up to `limit` alerts, counted by type, by rule and by path."""
    groups = Group.objects.filter(team_id=team_id, operator_wait=hold)
    alerts = Alert.objects.filter(group__in=groups, resolved_at=None)
    rows = list(alerts.values_list("group__type", "code", "path")[:limit])
    return [Counter(row[column] for row in rows if row[column]) for column in range(3)]


def list_groups_without_incident(
    team_id: int, limit: int
) -> list[tuple[str, str, str, str, int | None, int]]:
    """Firing, and either sent in an earlier digest, held, or not routed to the operator."""
    groups = Group.objects.filter(team_id=team_id, firing__gt=0, incident_id=None)
    groups = groups.exclude(operator_wait__startswith=holds.DIGEST).order_by("-pk")
    columns = groups.values_list(
        "type", "source", "owner", "operator_wait", "notification_id", "firing"
    )
    return list(columns[:limit])


def list_severe_alerts(
    team_id: int, since: int, *, scan: int, limit: int
) -> tuple[list[tuple[str, str, int, int]], bool]:
    """(type, title, last time, firing count) of errors and worse, muted or not, newest first.

    Only the server's newest `scan` groups are read. The flag says that older ones may qualify.
    """
    floor = (Group.objects.aggregate(newest=Max("pk"))["newest"] or 0) - scan
    # The team is compared as a sum, so that the database walks the range of ids.
    groups = Group.objects.alias(of=F("team_id") + 0).filter(pk__gt=floor, of=team_id)
    severe = groups.filter(at__gte=since, severity__in=("error", "critical"))
    rows = severe.values_list("type", "title").annotate(last=Max("at"), on=Max("firing"))
    older = Group.objects.filter(pk__lte=floor).order_by("-pk").values_list("at", flat=True).first()
    return list(rows.order_by("-last")[:limit]), (older or 0) >= since


def list_silences(roster: Roster, actor: Actor) -> list[schemas.Silence]:
    roster.admit(actor, Role.VIEWER)
    active = Silence.objects.filter(team_id=roster.team_id, ends_at__gt=clock.now())
    return [schemas.from_row(schemas.Silence, row) for row in active.order_by("ends_at")]
