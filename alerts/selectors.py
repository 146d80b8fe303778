from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import orjson
from django.db.models import Case, Count, F, Max, Min, QuerySet, Sum, When

from alerts import holds, schemas, sql
from alerts.batch import Origin, parse_batch
from alerts.models import Alert, Group, Incident, Notification, Receiver, Silence, Webhook
from alerts.policy import Muter, Policy, get_policy
from alerts.routing.config import parse_section
from alerts.routing.matcher import SEVERITY_RANK, Routing
from channels_core import clock
from channels_core.errors import Invalid, NotFound
from channels_core.i18n import Sentence
from channels_core.long_poll import NotYet, long_poll
from channels_core.models import Job, Member
from channels_core.schemas import from_row
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.text import join_names, quoted
from channels_core.threads import in_thread
from channels_core.vocabulary import MemberType, Role
from channels_core.wakeups import WATCHERS
from web.base_url import base_url

WEBHOOK_PREFIX = "/api/v1/hooks/"
_BANNER_NOTIFICATIONS = 5
_MIN_POLL_SECONDS = 0.01  # a busy team wakes its watchers on every commit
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
    return from_row(
        schemas.Alert,
        alert,
        **{name: getattr(group, name) for name in _FROM_GROUP},
        status="resolved" if alert.resolved_at else "firing",
        resolved_by=alert.resolved_by or None,
        rule=alert.code,
        labels=orjson.loads(alert.labels),
        routing=group.routing,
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
    return [from_row(schemas.Silence, row) for row in active.order_by("ends_at")]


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
    return [from_row(schemas.Incident, i, firing=firing.get(i.pk, 0)) for i in found]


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


def list_notifications(
    roster: Roster, actor: Actor, query: schemas.NotificationQuery
) -> list[schemas.Notification]:
    roster.admit(actor, Role.VIEWER)
    rows = Notification.objects.filter(team_id=roster.team_id)
    if query.before is not None:
        rows = rows.filter(pk__lt=query.before)
    if query.after is not None:
        rows = rows.filter(pk__gt=query.after)
    found = rows.order_by("-seq" if query.after is None else "pk")[: query.limit]
    return [from_row(schemas.Notification, n, incident=n.incident_id) for n in found]


async def wait_for_notifications(
    actor: Actor, query: schemas.NotificationQuery
) -> list[schemas.Notification]:
    def read() -> list[schemas.Notification]:
        return list_notifications(current_roster(actor.team_id), actor, query)

    async def poll(may_wait: bool) -> list[schemas.Notification] | NotYet:
        found = await in_thread(read)
        return NotYet() if may_wait and not found else found

    return await long_poll(actor.team_id, WATCHERS, query.wait, poll, rest=_MIN_POLL_SECONDS)


def list_pending_digests(roster: Roster, actor: Actor) -> list[schemas.PendingDigest]:
    roster.admit(actor, Role.VIEWER)
    held = Group.objects.filter(
        team_id=roster.team_id, operator_wait__gt="", operator_wait__startswith=holds.DIGEST
    )
    digests: list[schemas.PendingDigest] = []
    for hold, count in held.values_list("operator_wait").annotate(Sum("firing")):
        every, or_count = holds.parse_digest_hold(hold)
        job = Job.objects.filter(name=holds.RELEASE_JOB, key=f"{roster.team_id}:{hold}")
        due_at = job.values_list("due_at", flat=True).first()
        digests.append({"count": count, "every": every, "or_count": or_count, "due_at": due_at})
    return digests


def find_latest_digest(team_id: int, scan: int) -> Notification | None:
    newest = Notification.objects.filter(team_id=team_id).order_by("-seq")
    return newest.filter(pk__in=newest.values("pk")[:scan], delivery=Notification.DIGEST).first()


def list_webhooks(roster: Roster, actor: Actor) -> list[schemas.Webhook]:
    roster.admit(actor, Role.VIEWER)
    hooks = Webhook.objects.filter(team_id=roster.team_id).order_by("name")
    return list(map(describe_webhook, hooks))


def describe_webhook(hook: Webhook) -> schemas.Webhook:
    path = WEBHOOK_PREFIX + hook.slug
    return from_row(schemas.Webhook, hook, path=path, url=base_url() + path)


def list_receivers(roster: Roster, actor: Actor) -> list[schemas.Receiver]:
    roster.admit(actor, Role.VIEWER)
    rows = Receiver.objects.filter(team_id=roster.team_id).annotate(waiting=Count("unsent"))
    return [from_row(schemas.Receiver, row) for row in rows.defer("url").order_by("name")]


def dry_run(
    roster: Roster,
    actor: Actor,
    body: bytes,
    query: schemas.UploadQuery,
    *,
    sender: str = "",
    draft: object = None,
) -> list[schemas.DryRunOutcome]:
    """Each distinct way that the real code would route these. `draft` replaces the rules."""
    roster.admit(actor, Role.VIEWER)
    check_owner(roster, query.to)
    policy = get_policy(roster)
    if draft is not None:
        policy = Policy(roster, parse_section(draft, roster.spec))
    sender = sender or next(iter(roster.graph.of_type(MemberType.SYSTEM)), "ci")
    origin = Origin(roster.team_id, sender, query.to, query.source, query.branch, query.commit)
    batch = parse_batch(origin, body)
    muter, quiet = Muter(policy, clock.now()), policy.is_quiet(clock.now())
    outcomes: dict[tuple[str, Routing, str | None], list[str]] = defaultdict(list)
    for number in range(len(batch.chunks)):
        for item in filter(lambda item: item.firing, batch.items(number)):
            facts = batch.facts(item)
            routing, hold = policy.route(facts, query.to), muter.mutes(facts)
            held_by = hold.name if hold else None
            if quiet and routing.operator != "never" and item.severity != "critical":
                held_by = held_by or holds.QUIET_HOURS
            outcomes[item.type, routing, held_by].append(item.title)
    return [
        schemas.DryRunOutcome(
            **vars(routing), type=type, title=titles[0], count=len(titles), held_by=held
        )
        for (type, routing, held), titles in outcomes.items()
    ]
