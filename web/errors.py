from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from channels_core.errors import Invalid, NotFound, Rejected
from channels_core.models import Member
from channels_core.text import clean, quoted
from channels_core.vocabulary import MemberType
from web.auth import TeamRequest, View, team_view
from web.live.regions import Viewer


def bad_query_page(request: HttpRequest, problem: Rejected) -> HttpResponse:
    """For a page whose query string cannot be read."""
    context = {"detail": problem.shown}
    return render(request, "shell/bad_address.html", context, status=problem.code)


def with_error_pages(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Shows an error page when the URL names nothing, or cannot be read."""

    @wraps(view)
    def answer(request: TeamRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except NotFound as missing:
            raise Http404 from missing
        except Invalid as problem:
            return bad_query_page(request, problem)

    return answer


def read_only_page(view: Callable[..., HttpResponse]) -> View:
    """A page that any human of the team may read."""
    return team_view()(require_safe(with_error_pages(view)))


def find_agent(viewer: Viewer, name: str) -> Member:
    """An agent that has left the team is found too: its history stays readable."""
    agents = Member.objects.filter(team_id=viewer.team_id, type=MemberType.AGENT)
    if agent := agents.filter(name=clean(name)).first():
        return agent
    missing = _("%(team)s has no agent named %(name)s.")
    raise NotFound(missing % {"team": viewer.team, "name": quoted(name)})
