"""An agent's tool calls, as the gate saw them."""

from contextlib import suppress

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from channels_core.errors import NotFound
from control import activity, usage
from control.views.legible import marked
from web.auth import TeamRequest, team_view
from web.errors import find_agent
from web.live.regions import Context, Viewer

_LATEST = 25


@team_view()
@require_safe
def activity_page(request: TeamRequest, name: str) -> HttpResponse:
    """All the calls that are kept, as they stood when it was opened."""
    viewer = Viewer.of(request)
    try:
        find_agent(viewer, name)
    except NotFound as missing:
        raise Http404 from missing
    context = _calls(viewer, name, activity.KEPT) | {"viewer": viewer, "kept": activity.KEPT}
    return render(request, "control/activity_page.html", context)


def latest(viewer: Viewer, name: str) -> Context:
    return _calls(viewer, name, _LATEST) | {
        "account": usage.agent_spend(viewer.roster, viewer.actor, name),
        "currency": viewer.roster.spec.budgets.currency,
    }


def _calls(viewer: Viewer, name: str, limit: int) -> Context:
    find_agent(viewer, name)
    calls = []
    with suppress(NotFound):  # an agent that has left without ever making a call
        calls = activity.recent_activity(viewer.roster, viewer.actor, name, limit=limit)
    for call in calls:
        gist = call["input"] or " ".join(call["paths"])
        call |= {"gist": marked(gist[:200]), "input": marked(call["input"])}
    return {"agent": name, "calls": calls, "denied": sum(bool(call["cause"]) for call in calls)}
