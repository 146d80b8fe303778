"""The agent page: a header and five panes."""

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from channels_core import clock
from channels_core.errors import Invalid, NotFound
from channels_core.log import channel_pages
from channels_core.log.history import head_seq
from channels_core.sql import fetch_entries
from channels_core.validation import parse
from channels_core.vocabulary import Channel, Kind
from console.views.agent import panes
from control.selectors import presence_of
from screening.selectors import screened_to
from web.auth import TeamRequest, team_view
from web.errors import bad_query_page, find_agent
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows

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
        _("Only people correct an agent. A correction is the first thing that it reads next."),
    ),
    Channel.PEER: (_("Coordinates only"), _("Requests between agents at its level show here.")),
    Channel.ALERT: (_("Facts, not requests"), _("Builds, linters and the harness report here.")),
}


@team_view()
@require_safe
def agent_page(request: TeamRequest, name: str, channel: str = "") -> HttpResponse:
    viewer = Viewer.of(request)
    if channel and channel not in _WORDS:
        raise Http404
    try:
        find_agent(viewer, name)
        chosen = parse(
            channel_pages.Filter, {key: value for key, value in request.GET.items() if value}
        )
    except NotFound as missing:
        raise Http404 from missing
    except Invalid as problem:
        return bad_query_page(request, problem)
    head, screened = head_seq(viewer.team_id), screened_to(viewer.team_id)
    who, sendable = panes.counterparts(viewer, name), panes.sendable_kinds(viewer, name)
    shown = []
    for each, (authority, when_empty) in _WORDS.items():
        applies = channel in ("", each)
        pane = channel_pages.Pane(
            viewer.team_id, name, each, chosen if applies else channel_pages.Filter()
        )
        page = pane.before(head + 1)
        kinds = sendable.get(each, [])
        shown.append(
            {
                "channel": each.value,
                "authority": authority,
                "when_empty": when_empty,
                "who": who[each],
                "filter": pane.filter,
                "filter_kinds": list(Kind) if pane.filter.kind else panes.usual_kinds(viewer, each),
                "rows": message_rows(viewer, page.entries),
                "older": page.edge,
                "sendable": kinds,
            }
        )
    context = {
        "viewer": viewer,
        "agent": name,
        "panes": shown,
        "expanded": channel,
        "head": head,
        "screened": screened,
        "rights": panes.rights(viewer, name),
    }
    return render(request, "agent/page.html", context)


def agent_header(viewer: Viewer, name: str) -> Context:
    agent, roster = find_agent(viewer, name), viewer.roster
    if name not in roster.graph.members:
        return {"agent": name, "removed": True}
    below = roster.graph.subtree(name)[1:]
    goals = fetch_entries(viewer.team_id, [agent.goal_seq] if agent.goal_seq else [])
    return {
        "agent": name,
        "spec": roster.member(name),
        "now": presence_of(agent, clock.now(), roster.spec.limits.lost_after),
        "goal": goals.get(agent.goal_seq or 0),
        "pause": roster.pauses.get(name),
        "standing": roster.standing.get(name, []),
        "may_steer": viewer.may_steer(name),
        "below": len(below),
        "any_paused": any(each in roster.pauses for each in [name, *below]),
        "all_paused": all(each in roster.pauses for each in [name, *below]),
    }
