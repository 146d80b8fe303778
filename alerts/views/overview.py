"""The Alerts page and its live regions, the banner, and incidents under "Needs you"."""

from collections import Counter
from collections.abc import Collection
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from alerts.holds import digest_hold
from alerts.routing.matcher import load_routing
from alerts.schemas import PendingDigest
from alerts.selectors import alerts, incidents, notifications
from alerts.views.labels import describe_hold, describe_schedule
from channels_core.vocabulary import AgentState
from control.selectors import Presence, team_presence
from web.auth import TeamRequest, team_view
from web.live.regions import Context, Viewer

_MAX_SHOWN = 50
_MAX_COUNTED = 2000  # the newest rows that a summary is counted from
_TOP = 6
_LEASE_TYPES = ("lease.conflict", "handoff.timed_out", "agent.lost")


@team_view()
@require_safe
def alerts_page(request: TeamRequest) -> HttpResponse:
    return render(request, "alerts/page.html")


def banner(viewer: Viewer, argument: str) -> Context:
    return {"incident": incidents.get_banner(viewer.team_id)}


def open_incidents(viewer: Viewer, argument: str) -> Context:
    items = incident_cards(viewer, incidents.list_open_incidents(viewer.team_id, _MAX_SHOWN))
    return {"items": items, "count": incidents.count_open_incidents(viewer.team_id)}


def incident_needs(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    cards = incident_cards(viewer, incidents.find_open_incidents(viewer.team_id, seqs))
    return {card["incident"].seq: card for card in cards}


def incident_cards(viewer: Viewer, found: list[incidents.IncidentDetail]) -> list[Context]:
    presence = team_presence(viewer.roster) if found else {}
    return [
        {
            "incident": incident,
            "group": group,
            "firing": firing,
            "reason": load_routing(group.verdict).reason,
            "owner": _owner_status(viewer, incident.owner, presence),
            "about_leases": group.type in _LEASE_TYPES,
            "matcher": urlencode(
                {key: getattr(group, key) for key in ("type", "source", "branch")}
            ),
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
    pending = notifications.list_pending_digests(viewer.roster, viewer.actor)
    return {
        "digests": [_digest_card(viewer, digest) for digest in pending if digest["count"]],
        "max_counted": _MAX_COUNTED,
        "latest": notifications.find_latest_digest(viewer.team_id, _MAX_COUNTED),
    }


def _digest_card(viewer: Viewer, digest: PendingDigest) -> Context:
    schedule = digest["every"], digest["or_count"]
    hold = digest_hold(*schedule)
    types, rules, files = alerts.count_held_alerts(viewer.team_id, hold, _MAX_COUNTED)
    rankings = [
        (heading, counts.most_common(_TOP), max(len(counts) - _TOP, 0))
        for heading, counts in ((_("By rule"), rules), (_("By file"), files))
        if counts
    ]
    terms = describe_schedule(*schedule)
    return {**digest, "terms": terms, "types": types.most_common(_TOP), "rankings": rankings}


def also_firing(viewer: Viewer, argument: str) -> Context:
    rows = alerts.list_groups_without_incident(viewer.team_id, _MAX_COUNTED)
    counts: Counter[tuple[str, ...]] = Counter()
    for type, source, owner, hold, notification, firing in rows:
        status = _("Told in a digest") if notification else _("Not for the operator")
        counts[type, source, owner, describe_hold(hold) or status] += firing
    return {"kinds": counts.most_common(_MAX_SHOWN), "partial": len(rows) == _MAX_COUNTED}


def active_silences(viewer: Viewer, argument: str) -> Context:
    silences = []
    for silence in alerts.list_silences(viewer.roster, viewer.actor):
        match = dict(silence["match"])
        pairs = [*match.pop("labels", {}).items(), *match.items()]
        terms = [(k, v if isinstance(v, str) else ", ".join(v)) for k, v in pairs]
        silences.append({**silence, "terms": terms})
    return {"silences": silences}
