"""What follows every proof of who someone is: the session, any warnings, and the way on."""

from collections.abc import Sequence

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from accounts import sessions
from accounts.models import Account
from accounts.people import account_for, credential_history
from accounts.sessions import Way
from accounts.sso.identities import connect_identity
from accounts.throttle import remember_browser
from accounts.welcome import command_name
from channels_core import clock
from channels_core.errors import Rejected
from channels_core.log.transaction import Log
from channels_core.vocabulary import HARNESS

_WARN_FOR = 30 * 24 * clock.HOUR


def arrive(
    request: HttpRequest, accounts: Sequence[Account], way: Way, wanted: str = "", lender: str = ""
) -> HttpResponse:
    """Sign in to each account, and go on to `wanted` or else to the first one's team."""
    for account in accounts:
        sessions.join(request, account, way, lender)
        if way in (Way.PASSWORD, Way.SSO):
            _warn_of_others(request, account)
    response: HttpResponse = redirect("overview", accounts[0].credential.member.team.name)
    if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None):
        response = HttpResponseRedirect(wanted)
    return remember_browser(request, response, accounts)


def founders_account(request: HttpRequest, log: Log, name: str, body: str) -> Account:
    """For whoever made the team. Their single sign-on opens it too."""
    account = account_for(log, name)
    log.record("account.created", name, name, body=body)
    if identity := sessions.held_identity(request.session):
        connect_identity(log, account, identity)
    return account


def dead_link(request: HttpRequest, dead: Rejected, *, invitation: bool = False) -> HttpResponse:
    context = {
        "title": dead.shown,
        "invitation": invitation,
        "command": command_name(),
        "signed_in": sessions.session_teams(request.session) or sessions.in_setup(request.session),
    }
    return render(request, "accounts/dead_link.html", context, status=dead.code)


def _warn_of_others(request: HttpRequest, account: Account) -> None:
    """The admin who made a credential can dismiss its announcement, but cannot stop this."""
    member = account.credential.member
    made = credential_history(account).filter(
        kind__in=["link.issued", "token.issued"], at__gt=clock.now() - _WARN_FOR
    )
    if maker := made.exclude(sender__in=[member.name, HARNESS]).values("sender").first():
        messages.warning(
            request,
            _(
                "%(maker)s recently made a link or token that acts as you in %(team)s. "
                "If you did not ask for it, see your account page."
            )
            % {"maker": maker["sender"], "team": member.team.name},
        )
