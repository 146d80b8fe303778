"""The team at a glance."""

from collections import Counter, defaultdict

from channels_core.log.history import head_seq
from channels_core.messages.receipts import list_receipts
from channels_core.vocabulary import Channel, MemberType
from console.selectors import overview
from console.selectors.health import Problem, agent_problems
from console.selectors.summary import DEFAULT_SPAN
from console.views.shell import agent_url, count_states
from control.selectors import Presence, list_leases, list_work, team_presence
from web.auth import TeamRequest
from web.live.regions import Context, Viewer
from web.pages import page
from web.team_layout import layout_team

_LATEST = 12


@page("overview/page.html")
def overview_page(request: TeamRequest) -> Context:
    return {"span": request.GET.get("span", DEFAULT_SPAN)}


def team_header(viewer: Viewer, _: str) -> Context:
    agents, pauses = viewer.roster.graph.agents, viewer.roster.pauses
    return {
        "states": count_states(team_presence(viewer.roster)),
        "any_paused": bool(pauses),
        "any_running": any(name not in pauses for name in agents),
    }


def team_graph(viewer: Viewer, _: str) -> Context:
    graph = viewer.roster.graph
    layout = layout_team(graph)
    head = head_seq(viewer.team_id)
    presence = team_presence(viewer.roster)
    problems = agent_problems(viewer.roster, presence)
    agents = _agents(viewer, presence, problems, head)
    has_room = layout.columns == 1 or layout.is_chart
    latest = overview.latest_messages(viewer.team_id, head, _LATEST) if has_room else []
    receipts = list_receipts(viewer.roster, [entry.seq for entry in latest])
    return {
        "layout": layout,
        "nodes": [
            {"place": place, "name": place.name, **agents.get(place.name, {})}
            for place in layout.places
        ],
        "problems": list(problems.values()),
        "humans": graph.humans,
        "systems": graph.of_type(MemberType.SYSTEM),
        "channels": [channel.value for channel in Channel],
        "minutes": overview.RECENT_MINUTES,
        "tail": overview.TAIL if head > overview.TAIL else None,
        "latest": latest,
        "undelivered": {seq for seq, r in receipts.items() if r.state in ("held", "discarded")},
    }


def _agents(
    viewer: Viewer, presence: dict[str, Presence], problems: dict[str, Problem], head: int
) -> dict[str, Context]:
    roster = viewer.roster
    goal_seqs = [now.goal_seq for now in presence.values() if now.goal_seq]
    goals = overview.body_starts(viewer.team_id, goal_seqs)
    activity, peers = overview.recent_traffic(viewer.team_id, head)
    leases = Counter(lease["holder"] for lease in list_leases(roster, viewer.actor))
    work = defaultdict(list)
    for piece in list_work(roster, viewer.actor):
        work[piece["holder"]].append(piece["title"])
    return {
        name: {
            "url": agent_url(viewer.team, name),
            "spec": roster.graph.members[name],
            "now": now,
            "problem": problems.get(name),
            # A symptom stands in for the state, but never hides a pause.
            "shows_state": not roster.imported and (name not in problems or name in roster.pauses),
            "work": work[name],
            "leases": leases[name],
            "goal": goals.get(now.goal_seq or 0),
            "activity": [(each.value, activity[name, each]) for each in Channel],
            "peers": sorted(peers[name]),
        }
        for name, now in presence.items()
        if name in roster.graph.members
    }
