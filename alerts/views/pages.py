"""The pages that show alerts, and their live regions: also the banner and "Needs you" items."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import parse_qsl, urlencode

from django.utils.translation import gettext as _

from alerts import redaction, schemas, selectors
from alerts.holds import digest_hold
from alerts.services import actions
from channels_core.log.chain import REDACTED
from channels_core.validation import parse, write_duration
from channels_core.vocabulary import AgentState
from control.selectors import Presence, team_presence
from web.actions import service_action
from web.auth import TeamRequest
from web.labels import label
from web.live.regions import Context, Viewer
from web.pages import filled_query, page

_PAGE_SIZE = 50
_MAX_COUNTED = 2000  # the newest rows that a summary is counted from
_TOP = 6
_LEASE_TYPES = ("lease.conflict", "handoff.timed_out", "agent.lost")
_SILENCED_BY = ("type", "source", "branch")


@page("alerts/page.html")
def alerts_page(request: TeamRequest) -> Context:
    return {}


def banner(viewer: Viewer, argument: str) -> Context:
    return {"incident": selectors.get_banner(viewer.team_id)}


def open_incidents(viewer: Viewer, argument: str) -> Context:
    items = _incident_cards(viewer, selectors.list_open_incidents(viewer.team_id, _PAGE_SIZE))
    return {"items": items, "count": selectors.count_open_incidents(viewer.team_id)}


def incident_needs(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    cards = _incident_cards(viewer, selectors.find_open_incidents(viewer.team_id, seqs))
    return {card["incident"].seq: card for card in cards}


def _incident_cards(viewer: Viewer, found: list[selectors.IncidentDetail]) -> list[Context]:
    presence = team_presence(viewer.roster) if found else {}
    return [
        {
            "incident": incident,
            "group": group,
            "firing": firing,
            "owner": _owner_status(viewer, incident.owner, presence),
            "about_leases": group.type in _LEASE_TYPES,
            "matcher": urlencode({name: getattr(group, name) for name in _SILENCED_BY}),
        }
        for incident, group, firing in found
    ]


def _owner_status(viewer: Viewer, name: str, presence: dict[str, Presence]) -> Context | None:
    """The state of the owner and its subtree. None if it is not an active agent."""
    if name not in presence:
        return None
    subtree = viewer.roster.graph.subtree(name)
    states = [presence[each].state for each in subtree if each in presence]
    paused, requested = states.count(AgentState.PAUSED), states.count(AgentState.PAUSE_REQUESTED)
    return {
        "state": presence[name].state,
        "below": len(states) - 1,
        "stopped": paused,
        "unmet": requested,
        "all_asked": paused + requested == len(states),
    }


def pending_digests(viewer: Viewer, argument: str) -> Context:
    pending = selectors.list_pending_digests(viewer.roster, viewer.actor)
    return {
        "digests": [_digest_card(viewer, digest) for digest in pending if digest["count"]],
        "max_counted": _MAX_COUNTED,
        "latest": selectors.find_latest_digest(viewer.team_id, _MAX_COUNTED),
    }


def _digest_card(viewer: Viewer, digest: schemas.PendingDigest) -> Context:
    schedule = digest["every"], digest["or_count"]
    hold = digest_hold(*schedule)
    types, rules, files = selectors.count_held_alerts(viewer.team_id, hold, _MAX_COUNTED)
    rankings = [
        (heading, counts.most_common(_TOP), max(len(counts) - _TOP, 0))
        for heading, counts in ((_("By rule"), rules), (_("By file"), files))
        if counts
    ]
    terms = _describe_schedule(*schedule)
    return {**digest, "terms": terms, "types": types.most_common(_TOP), "rankings": rankings}


def also_firing(viewer: Viewer, argument: str) -> Context:
    rows = selectors.list_groups_without_incident(viewer.team_id, _MAX_COUNTED)
    counts: Counter[tuple[str, ...]] = Counter()
    for type, source, owner, hold, notification, firing in rows:
        status = _("Notified in a digest") if notification else _("Operator not notified")
        counts[type, source, owner, describe_hold(hold) or status] += firing
    return {"kinds": counts.most_common(_PAGE_SIZE), "partial": len(rows) == _MAX_COUNTED}


def active_silences(viewer: Viewer, argument: str) -> Context:
    silences = []
    for silence in selectors.list_silences(viewer.roster, viewer.actor):
        match = dict(silence["match"])
        pairs = [*match.pop("labels", {}).items(), *match.items()]
        terms = [(k, v if isinstance(v, str) else ", ".join(v)) for k, v in pairs]
        silences.append({**silence, "terms": terms})
    return {"silences": silences}


def describe_hold(hold: str | None) -> str:
    """Without the numbers that identify a silence or a digest."""
    if not hold:
        return ""
    return _("Notification held: %(cause)s") % {"cause": label(hold.rstrip(" 0123456789"))}


def _describe_schedule(every: int, or_count: int | None) -> str:
    terms = {"interval": write_duration(every), "count": or_count}
    if or_count:
        return _("Every %(interval)s, or at %(count)s") % terms
    return _("Every %(interval)s") % terms


@page("alerts/history.html")
def history_page(request: TeamRequest) -> Context:
    given = filled_query(request)
    return {"query": parse(schemas.AlertQuery, given), "argument": urlencode(given)}


@page("alerts/notifications.html")
def notifications_page(request: TeamRequest) -> Context:
    given = filled_query(request)
    return {"query": parse(schemas.PageQuery, given), "argument": urlencode(given)}


def _paginate(found: Sequence[Mapping[str, object]], given: dict[str, str]) -> Context:
    filters = {name: value for name, value in given.items() if name != "before"}
    page, rest = found[:_PAGE_SIZE], found[_PAGE_SIZE:]
    older = rest and f"?{urlencode({**filters, 'before': page[-1]['id']})}"
    newest = "before" in given and f"?{urlencode(filters)}"
    return {"found": page, "newest": newest, "older": older}


def alert_list(viewer: Viewer, argument: str) -> Context:
    given = dict(parse_qsl(argument))
    query = parse(schemas.AlertQuery, given | {"limit": _PAGE_SIZE + 1})
    rows = list(map(_alert_row, selectors.list_alerts(viewer.roster, viewer.actor, query)))
    found = selectors.find_incident(viewer.team_id, query.incident) if query.incident else []
    return _paginate(rows, given) | {"item": found and _incident_cards(viewer, found)[0]}


def _alert_row(alert: schemas.Alert) -> Context:
    has_text = alert["body"] or alert["labels"] or alert["path"] or alert["url"]
    return {
        **alert,
        "held_back": describe_hold(alert["waits_for"]),
        "redacted": alert["title"] == REDACTED and not has_text,
        "labels": list(alert["labels"].items()),  # a label named "items" would hide the method
    }


def notification_list(viewer: Viewer, argument: str) -> Context:
    given = dict(parse_qsl(argument))
    page = {"before": given.get("before"), "limit": _PAGE_SIZE + 1}
    query = parse(schemas.NotificationQuery, page)
    return _paginate(selectors.list_notifications(viewer.roster, viewer.actor, query), given)


acknowledge_incident = service_action(actions.acknowledge_incident)
resolve_incident = service_action(actions.resolve_incident)
resolve_alert = service_action(actions.resolve_alert)
redact_alert = service_action(redaction.redact_alert)
end_silence = service_action(actions.end_silence)
