"""The agent page: a header and five panes."""

from django.http import Http404
from django.utils.translation import gettext_lazy as _

from channels_core.log.channel_pages import Filter, Pane
from channels_core.log.history import entries_by_seq, head_seq
from channels_core.teams.roster import find_agent
from channels_core.validation import parse
from channels_core.vocabulary import Channel, Kind
from console.views.agent import panes
from control.selectors import presence_of
from screening.selectors import screened_to
from web.auth import TeamRequest
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows
from web.pages import filled_query, page

# Each channel's authority over the agent, and what its pane says while it is empty.
_WORDS = {
    Channel.UPSTREAM: (
        _("Sets the goal"),
        _("Goals from its supervisor and reports back show here."),
    ),
    Channel.DOWNSTREAM: (
        _("Reports, not orders"),
        _("Work that it gives to subordinates shows here."),
    ),
    Channel.SIDEWAYS: (
        _("Changes how it works"),
        _("Only people can correct an agent. It reads a correction before anything else."),
    ),
    Channel.PEER: (_("Coordinates only"), _("Requests between agents at its level show here.")),
    Channel.ALERT: (_("Facts, not requests"), _("Builds, linters and the harness report here.")),
}


@page("agent/page.html")
def agent_page(request: TeamRequest, name: str, channel: str = "") -> Context:
    viewer = Viewer.of(request)
    if channel and channel not in _WORDS:
        raise Http404
    find_agent(viewer.roster, name)
    chosen = parse(Filter, filled_query(request))
    head, screened = head_seq(viewer.team_id), screened_to(viewer.team_id)
    who, sendable = panes.counterparts(viewer, name), panes.sendable_kinds(viewer, name)
    shown = []
    for each, (authority, when_empty) in _WORDS.items():
        applies = channel in ("", each)
        pane = Pane(viewer.team_id, name, each, chosen if applies else Filter())
        newest = pane.before(head + 1)
        shown.append(
            {
                "channel": each.value,
                "authority": authority,
                "when_empty": when_empty,
                "who": who[each],
                "filter": pane.filter,
                "filter_kinds": list(Kind) if pane.filter.kind else panes.usual_kinds(viewer, each),
                "rows": message_rows(viewer, newest.entries),
                "older": newest.edge,
                "sendable": sendable.get(each, []),
            }
        )
    return {
        "agent": name,
        "panes": shown,
        "expanded": channel,
        "head": head,
        "screened": screened,
        "rights": panes.rights(viewer, name),
    }


def agent_header(viewer: Viewer, name: str) -> Context:
    agent, roster = find_agent(viewer.roster, name), viewer.roster
    if name not in roster.graph.members:
        return {"agent": name, "removed": True}
    below = roster.graph.subtree(name)[1:]
    goals = entries_by_seq(viewer.team_id, [agent.goal_seq] if agent.goal_seq else [])
    return {
        "agent": name,
        "spec": roster.member(name),
        "now": presence_of(roster, agent),
        "goal": goals.get(agent.goal_seq or 0),
        "pause": roster.pauses.get(name),
        "standing": roster.standing.get(name, []),
        "may_steer": viewer.may_steer(name),
        "below": len(below),
        "any_paused": any(each in roster.pauses for each in [name, *below]),
        "all_paused": all(each in roster.pauses for each in [name, *below]),
    }
