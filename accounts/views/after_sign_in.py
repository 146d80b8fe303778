"""What follows every proof of who someone is: the session, any warnings, and the redirect."""

from collections.abc import Sequence

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from accounts import sessions
from accounts.models import Account
from accounts.selectors import other_issuer
from accounts.services.throttle import remember_browser
from accounts.services.welcome import command_name
from accounts.sessions import SignInMethod
from channels_core import clock
from channels_core.errors import Rejected

_WARN_FOR = 30 * clock.DAY


def complete_sign_in(
    request: HttpRequest,
    accounts: Sequence[Account],
    method: SignInMethod,
    wanted: str = "",
    issuer: str = "",
) -> HttpResponse:
    """Sign in to each account, and go on to `wanted` or else to the first one's team."""
    for account in accounts:
        sessions.sign_in(request, account, method, issuer)
        if method in (SignInMethod.PASSWORD, SignInMethod.SSO):
            _warn_of_others(request, account)
    response: HttpResponse = redirect("overview", accounts[0].member.team.name)
    if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None):
        response = HttpResponseRedirect(wanted)
    return remember_browser(request, response, accounts)


def invalid_link_page(
    request: HttpRequest, invalid: Rejected, *, invitation: bool = False
) -> HttpResponse:
    context = {
        "title": invalid.shown,
        "invitation": invitation,
        "command": command_name(),
        "signed_in": sessions.session_teams(request.session) or sessions.in_setup(request.session),
    }
    return render(request, "accounts/invalid_link.html", context, status=invalid.code)


def _warn_of_others(request: HttpRequest, account: Account) -> None:
    """The admin who made a credential can dismiss its announcement, but cannot stop this."""
    member = account.member
    if maker := other_issuer(account, clock.now() - _WARN_FOR):
        messages.warning(
            request,
            _(
                "%(maker)s recently created a link or token that acts as you in %(team)s. If you "
                "did not ask for it, see your account page."
            )
            % {"maker": maker, "team": member.team.name},
        )
