"""The guard on every page of a team. Only a session opens it; bearer tokens are never read."""

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, cast
from urllib.parse import urlencode

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django_htmx.middleware import HtmxDetails

from channels_core.errors import Forbidden, Unauthorized
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.teams.spec import MemberSpec
from channels_core.threads import release_connection
from channels_core.vocabulary import Role
from web.downloads import stream_while_allowed
from web.registry import Account, pages

View = Callable[..., Any]


class TeamRequest(HttpRequest):
    account: Account
    actor: Actor
    roster: Roster
    member_spec: MemberSpec
    htmx: HtmxDetails


def team_view(role: Role = Role.VIEWER) -> Callable[[View], View]:
    """For a view, sync or async, routed under `teams/<team>/`. It does not receive `team`."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, team: str, **arguments: Any) -> Any:
            if refusal := _authorize(request, team, role):
                return refusal
            key, actor = request.session.session_key, cast(TeamRequest, request).actor
            return stream_while_allowed(
                lambda: pages().session_actor(key, team) == actor, view(request, **arguments)
            )

        @wraps(view)
        async def guarded_async(request: HttpRequest, team: str, **arguments: Any) -> Any:
            refusal = await sync_to_async(_authorize)(request, team, role)
            await sync_to_async(release_connection)()  # the writer may need it
            return refusal or await view(request, **arguments)

        return never_cache(guarded_async if iscoroutinefunction(view) else guarded)

    return guard


def _authorize(plain: HttpRequest, team: str, role: Role) -> HttpResponse | None:
    """Fill in who is asking, or say why not. A team that does not exist looks like any other."""
    request = cast(TeamRequest, plain)
    account = pages().session_account(request.session, team)
    if account is None:
        return _signed_out(request, team)
    request.account, request.actor = account, account.actor
    request.roster = current_roster(request.actor.team_id)
    try:
        request.member_spec = request.roster.admit(request.actor, role)
    except Unauthorized:  # deactivated between the two reads
        return _signed_out(request, team)
    except Forbidden as refusal:
        return error_page(request, 403, _("Your role does not allow this"), refusal.shown)
    return None


def _signed_out(request: HttpRequest, team: str) -> HttpResponse:
    if _from_script(request):
        return HttpResponse(
            _("You are signed out. Sign in again."), "text/plain; charset=utf-8", status=401
        )
    query = {"team": team} | ({"next": request.get_full_path()} if request.method == "GET" else {})
    sign_in = f"{reverse('sign_in')}?{urlencode(query)}"
    if not pages().session_teams(request.session):
        return redirect(sign_in)
    detail = _(
        "There is no such team, or you are not signed in to it. Each team has its own sign-in."
    )
    return error_page(request, 404, _("This is not one of your teams"), detail, sign_in)


def error_page(
    request: HttpRequest, status: int, title: str, detail: str, sign_in: str = ""
) -> HttpResponse:
    if _from_script(request):
        return HttpResponse(detail, "text/plain; charset=utf-8", status=status)
    context = {"title": title, "detail": detail, "sign_in": sign_in}
    return render(request, "accounts/error.html", context, status=status)


def _from_script(request: HttpRequest) -> bool:
    """A script would follow a redirect and take the sign-in page's 200 for success."""
    headers = request.headers
    if "HX-Request" in headers or "X-CSRFToken" in headers:
        return True
    return headers.get("Sec-Fetch-Mode", "navigate") != "navigate"
