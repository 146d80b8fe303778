"""What every page of a team shows: the sidebar and the banners."""

from collections import Counter
from functools import lru_cache

from django.urls import reverse

from alerts.selectors import count_open_incidents
from audit.selectors.violations import count_unreviewed
from channels_core.teams.graph import walk_agents
from channels_core.vocabulary import AgentState
from console.selectors.needs import count_needs, newest_overdue
from console.selectors.overview import is_team_paused
from control.selectors import Presence, team_presence
from web.live.regions import Context, Viewer
from web.navigation import MAX_COUNTED

_DEEPEST_INDENT = 5
_LARGEST_TREE, _SHORT_LIST = 60, 20


@lru_cache(4096)
def agent_url(team: str, name: str) -> str:
    return reverse("agent", args=[team, name])


def sidebar(viewer: Viewer, _: str) -> Context:
    presence = team_presence(viewer.roster)
    lost = {name for name, each in presence.items() if each.state == AgentState.LOST}
    listed = [(name, depth) for name, depth in walk_agents(viewer.roster.graph) if name in presence]
    if len(listed) > _LARGEST_TREE:
        # Nobody reads so long a tree: list the lost and the most senior. The palette has the rest.
        listed.sort(key=lambda agent: (agent[0] not in lost, agent[1]))
        listed = [(name, 0) for name, _depth in listed[:_SHORT_LIST]]
    return {
        "total": len(presence),
        "lost": len(lost),
        "unlisted": len(presence) - len(listed),
        "needs": count_needs(viewer.team_id, MAX_COUNTED + 1),
        "alerts": count_open_incidents(viewer.team_id, MAX_COUNTED + 1),
        "violations": count_unreviewed(viewer.team_id, MAX_COUNTED + 1),
        "agents": [
            {
                "name": name,
                "depth": min(depth, _DEEPEST_INDENT),
                "state": presence[name].state,
                "url": agent_url(viewer.team, name),
            }
            for name, depth in listed
        ],
    }


def banners(viewer: Viewer, _: str) -> Context:
    context: Context = {"overdue": newest_overdue(viewer.team_id)}
    if is_team_paused(viewer.team_id):
        states = count_states(team_presence(viewer.roster))
        stopped = states.pop(AgentState.PAUSED, 0)
        context |= {"team_paused": True, "stopped": stopped, "unstopped": sum(states.values())}
    return context


def count_states(presence: dict[str, Presence]) -> dict[str, int]:
    """How many agents are in each state that has any."""
    counts = Counter(each.state for each in presence.values())
    return {state: counts[state] for state in AgentState if counts[state]}
