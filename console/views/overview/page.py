"""The team at a glance."""

from collections import Counter, defaultdict

from django.db.models import Count, QuerySet
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render

from channels_core import clock
from channels_core.entry import load_entries
from channels_core.log.history import head_seq
from channels_core.messages.receipts import list_receipts
from channels_core.models import LogRow
from channels_core.vocabulary import Channel, MemberType, Status
from console.views.overview.recap import USUAL_SPAN
from console.views.overview.trouble import Trouble, troubles
from console.views.shell import agent_url, tally
from control.lease_index import live_leases
from control.presence import Presence, team_presence
from control.work import list_work
from web.auth import TeamRequest
from web.errors import read_only_page
from web.live.regions import Context, Viewer
from web.team_layout import lay_out

RECENT_MINUTES = 15
TAIL = 5000  # entries of the log that activity is counted from, at most
_LATEST = 12


@read_only_page
def overview_page(request: TeamRequest) -> HttpResponse:
    return render(request, "overview/page.html", {"span": request.GET.get("span", USUAL_SPAN)})


def header(viewer: Viewer, _: str) -> Context:
    agents, pauses = viewer.roster.graph.agents, viewer.roster.pauses
    return {
        "states": tally(team_presence(viewer.roster)),
        "any_paused": bool(pauses),
        "any_running": any(name not in pauses for name in agents),
    }


def drawing(viewer: Viewer, _: str) -> Context:
    graph = viewer.roster.graph
    layout = lay_out(graph)
    head = head_seq(viewer.team_id)
    tail = LogRow.objects.filter(team_id=viewer.team_id, seq__gt=head - TAIL, seq__lte=head)
    tail = tail.exclude(status=Status.RECORD)
    presence = team_presence(viewer.roster)
    in_trouble = troubles(viewer.roster, presence)
    agents = _agents(viewer, presence, in_trouble, tail)
    has_room = layout.columns == 1 or layout.is_chart
    latest = load_entries(tail.order_by("-seq")[:_LATEST]) if has_room else []
    receipts = list_receipts(viewer.roster, [entry.seq for entry in latest])
    return {
        "layout": layout,
        "nodes": [
            {"place": place, "name": place.name, **agents.get(place.name, {})}
            for place in layout.places
        ],
        "troubles": list(in_trouble.values()),
        "humans": graph.humans,
        "systems": graph.of_type(MemberType.SYSTEM),
        "channels": [channel.value for channel in Channel],
        "minutes": RECENT_MINUTES,
        "tail": TAIL if head > TAIL else None,
        "latest": latest,
        "undelivered": {seq for seq, r in receipts.items() if r.state in ("held", "discarded")},
    }


def _agents(
    viewer: Viewer,
    presence: dict[str, Presence],
    in_trouble: dict[str, Trouble],
    tail: QuerySet[LogRow],
) -> dict[str, Context]:
    roster = viewer.roster
    goal_seqs = [now.goal_seq for now in presence.values() if now.goal_seq]
    goal_rows = LogRow.objects.filter(team_id=viewer.team_id, seq__in=goal_seqs)
    goals = dict(goal_rows.values_list("seq", Left("body", 201)))
    activity, in_touch = _traffic(tail)
    leases = Counter(lease.holder for lease in live_leases(viewer.team_id, clock.now()))
    work = defaultdict(list)
    for piece in list_work(roster, viewer.actor):
        work[piece["holder"]].append(piece["title"])
    return {
        name: {
            "url": agent_url(viewer.team, name),
            "spec": roster.graph.members[name],
            "now": now,
            "trouble": in_trouble.get(name),
            # A sign of trouble stands in for the state, but never hides a pause.
            "shows_state": not roster.imported
            and (name not in in_trouble or name in roster.pauses),
            "work": work[name],
            "leases": leases[name],
            "goal": goals.get(now.goal_seq or 0),
            "activity": [(each.value, activity[name, each]) for each in Channel],
            "peers": sorted(in_touch[name]),
        }
        for name, now in presence.items()
        if name in roster.graph.members
    }


def _traffic(tail: QuerySet[LogRow]) -> tuple[Counter[tuple[str, str]], dict[str, set[str]]]:
    """Recent messages by member and channel, and the peers with whom each has had any."""
    activity: Counter[tuple[str, str]] = Counter()
    in_touch = defaultdict(set)
    recent = tail.filter(at__gt=clock.now() - RECENT_MINUTES * clock.MINUTE)
    ends = recent.values_list("sender", "sender_channel", "recipient", "recipient_channel")
    for sender, sent_on, recipient, received_on, count in ends.annotate(count=Count("*")):
        activity[sender, sent_on] += count
        activity[recipient, received_on] += count
        if received_on == Channel.PEER:
            in_touch[sender].add(recipient)
            in_touch[recipient].add(sender)
    return activity, in_touch
