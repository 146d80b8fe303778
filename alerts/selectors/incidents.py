from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import Case, F, Min, QuerySet, Sum, When

from alerts import schemas, sql
from alerts.models import Group, Incident
from alerts.routing.matcher import SEVERITY_RANK
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role

_BANNER_NOTIFICATIONS = 5


class IncidentDetail(NamedTuple):
    incident: Incident
    group: Group  # its first
    firing: int


class Banner(NamedTuple):
    pk: int
    title: str
    severity: str
    others: int
    notifications: list[tuple[int, str, str]]


def list_incidents(
    roster: Roster, actor: Actor, query: schemas.StatusQuery
) -> list[schemas.Incident]:
    """Newest first. `seq` is that of the incident's item under "Needs you"."""
    roster.admit(actor, Role.VIEWER)
    rows = Incident.objects.filter(team_id=roster.team_id, pk__lt=query.before or 2**62)
    if query.status:
        rows = rows.filter(resolved_at__isnull=query.status == "firing")
    found = list(rows.order_by("-pk")[: query.limit])
    groups = Group.objects.filter(team_id=roster.team_id, incident_id__in=[i.pk for i in found])
    firing = dict(groups.values_list("incident_id").annotate(Sum("firing")))
    return [schemas.from_row(schemas.Incident, i, firing=firing.get(i.pk, 0)) for i in found]


def get_banner(team_id: int) -> Banner | None:
    """The newest unacknowledged incident, and recent notifications for the browser to show."""
    for pk, title, severity, count in sql.newest_banner_incident(team_id):
        notifications = sql.banner_notifications(team_id, _BANNER_NOTIFICATIONS)
        return Banner(pk, title, severity, count - 1, notifications)
    return None


def count_open_incidents(team_id: int, limit: int | None = None) -> int:
    return _open_incidents(team_id)[:limit].count()


def list_open_incidents(team_id: int, limit: int) -> list[IncidentDetail]:
    """Unacknowledged first, then by severity."""
    rank = Case(*(When(severity=name, then=place) for name, place in SEVERITY_RANK.items()))
    order = (F("acknowledged_at").desc(nulls_first=True), rank.desc(), "-pk")
    return _with_details(team_id, _open_incidents(team_id).order_by(*order)[:limit])


def find_open_incidents(team_id: int, seqs: Collection[int]) -> list[IncidentDetail]:
    return _with_details(team_id, _open_incidents(team_id).filter(seq__in=seqs))


def find_incident(team_id: int, incident_id: int) -> list[IncidentDetail]:
    return _with_details(team_id, Incident.objects.filter(team_id=team_id, pk=incident_id))


def _open_incidents(team_id: int) -> QuerySet[Incident]:
    return Incident.objects.filter(team_id=team_id, resolved_at=None)


def _with_details(team_id: int, incidents: Iterable[Incident]) -> list[IncidentDetail]:
    groups = Group.objects.filter(team_id=team_id, incident_id__in=[i.pk for i in incidents])
    firing = dict(groups.values_list("incident_id").annotate(Sum("firing")))
    first_ids = groups.values("incident_id").annotate(first=Min("pk")).values("first")
    first = {group.incident_id: group for group in Group.objects.filter(pk__in=first_ids)}
    return [IncidentDetail(i, first[i.pk], firing[i.pk]) for i in incidents if i.pk in first]
