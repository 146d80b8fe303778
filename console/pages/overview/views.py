"""The team at a glance."""

from collections import Counter, defaultdict

from django.db.models import Count
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from channels_core import clock
from channels_core.control.presence import team_presence
from channels_core.control.sharing.holdings import live_leases
from channels_core.control.sharing.work import list_work
from channels_core.log.entry import entries
from channels_core.log.history import head_seq
from channels_core.messages.tracking import receipts_for
from channels_core.models import LogRow
from channels_core.vocabulary import Channel, MemberType, Status
from console.accounts.access import TeamRequest, team_view
from console.live.regions import Context, Viewer, region
from console.pages.overview.layout import lay_out
from console.pages.shell import agent_url, tally

RECENT_MINUTES = 15
TAIL = 5000  # entries of the log that activity is counted from, at most
_LATEST = 12


@team_view()
@require_safe
def overview_page(request: TeamRequest) -> HttpResponse:
    return render(request, "overview/page.html")


@region("team-header", "overview/header.html")
def header(viewer: Viewer, _: str) -> Context:
    agents, pauses = viewer.roster.graph.agents, viewer.roster.pauses
    return {
        "states": tally(team_presence(viewer.roster)),
        "any_paused": bool(pauses),
        "any_running": any(name not in pauses for name in agents),
    }


@region("team-graph", "overview/graph.html")
def drawing(viewer: Viewer, _: str) -> Context:
    graph, presence = viewer.roster.graph, team_presence(viewer.roster)
    layout = lay_out(graph)
    log = LogRow.objects.filter(team_id=viewer.team_id)
    goal_seqs = [now.goal_seq for now in presence.values() if now.goal_seq]
    goals = dict(log.filter(seq__in=goal_seqs).values_list("seq", Left("body", 201)))
    head = head_seq(viewer.team_id)
    tail = log.filter(seq__gt=head - TAIL, seq__lte=head).exclude(status=Status.RECORD)
    recent = tail.filter(at__gt=clock.now() - RECENT_MINUTES * clock.MINUTE)
    activity: Counter[tuple[str, str]] = Counter()
    ends = recent.values_list("sender", "sender_channel", "recipient", "recipient_channel")
    for sender, sent_on, recipient, received_on, count in ends.annotate(count=Count("*")):
        activity[sender, sent_on] += count
        activity[recipient, received_on] += count
    leases = Counter(lease.holder for lease in live_leases(viewer.team_id, clock.now()))
    work = defaultdict(list)
    for piece in list_work(viewer.roster, viewer.actor):
        work[piece["holder"]].append(piece["title"])
    has_room = layout.columns == 1 or layout.is_chart
    latest = entries(tail.order_by("-seq")[:_LATEST]) if has_room else []
    receipts = receipts_for(viewer.roster, [entry.seq for entry in latest])
    nodes = []
    for place in layout.places:
        node: Context = {"place": place, "name": place.name, "spec": graph.members[place.name]}
        if now := presence.get(place.name):
            node |= {
                "url": agent_url(viewer.team, place.name),
                "now": now,
                "work": work[place.name],
                "leases": leases[place.name],
                "goal": goals.get(now.goal_seq or 0),
                "activity": [(each.value, activity[place.name, each]) for each in Channel],
            }
        nodes.append(node)
    return {
        "layout": layout,
        "nodes": nodes,
        "humans": graph.humans,
        "systems": graph.of_type(MemberType.SYSTEM),
        "channels": [channel.value for channel in Channel],
        "minutes": RECENT_MINUTES,
        "tail": TAIL if head > TAIL else None,
        "latest": latest,
        "undelivered": {seq for seq, r in receipts.items() if r.state in ("held", "discarded")},
    }
