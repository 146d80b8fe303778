"""An agent's tool calls, as the gate saw them."""

from contextlib import suppress

from channels_core.errors import NotFound
from channels_core.teams.roster import find_agent
from control import selectors
from control.services import activity
from control.views.invisible_characters import mark_invisible
from web.auth import TeamRequest
from web.live.regions import Context, Viewer
from web.pages import page

_LATEST = 25


@page("control/activity_page.html")
def activity_page(request: TeamRequest, name: str) -> Context:
    """All the calls that are kept, as they stood when it was opened."""
    return _calls(Viewer.of(request), name, activity.KEPT) | {"kept": activity.KEPT}


def recent_calls(viewer: Viewer, name: str) -> Context:
    return _calls(viewer, name, _LATEST) | {
        "account": selectors.agent_spend(viewer.roster, viewer.actor, name),
        "currency": viewer.roster.spec.budgets.currency,
    }


def _calls(viewer: Viewer, name: str, limit: int) -> Context:
    find_agent(viewer.roster, name)
    calls = []
    with suppress(NotFound):  # an agent that has left without ever making a call
        calls = selectors.recent_activity(viewer.roster, viewer.actor, name, limit=limit)
    shown = [
        {
            **call,
            "gist": mark_invisible((call["input"] or " ".join(call["paths"]))[:200]),
            "input": mark_invisible(call["input"]),
        }
        for call in calls
    ]
    return {"agent": name, "calls": shown, "denied": sum(bool(call["cause"]) for call in calls)}
