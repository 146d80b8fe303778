"""Single sign-on, and invitations, which may end in it."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from accounts import invitations, sessions
from accounts.cleanup import schedule_cleanup
from accounts.links import DeadLink
from accounts.models import Account
from accounts.sessions import Way
from accounts.sso import provider
from accounts.sso.identities import accounts_of, connect_identity
from accounts.sso.provider import Errand, Identity, provider_name
from accounts.views.arriving import arrive, dead_link
from accounts.views.forms import PasswordForm
from accounts.welcome import command_name
from channels_core.errors import Forbidden, Rejected, Unauthorized
from channels_core.i18n import Sentence
from channels_core.log.transaction import open_log
from channels_core.teams.roster import current_roster
from channels_core.tokens import hash_token
from web.forms.base import posted, require_form_methods

_TRIP_SECONDS = 3600


@never_cache
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    errand = {"next": request.GET.get("next", "")[:2000], "team": request.GET.get("team", "")[:64]}
    return leave(request, errand, afresh="afresh" in request.POST)


def leave(request: HttpRequest, errand: Errand, *, afresh: bool) -> HttpResponse:
    """A page that moves on by itself: the form-action policy forbids a redirect after a POST."""
    if not provider.sso_offered():
        raise Http404
    is_stranger = request.session.is_empty()
    try:
        url = iri_to_uri(provider.set_out(request, errand, afresh=afresh))
    except Rejected as refusal:
        return _failed(request, refusal)
    if is_stranger:
        request.session.set_expiry(_TRIP_SECONDS)
        schedule_cleanup()
    response = render(request, "accounts/leaving.html", {"url": url, "sso": provider_name()})
    response["Refresh"] = f"0; url={url}"
    return response


@never_cache
@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    if not provider.sso_offered():
        raise Http404
    errand: Errand = {}
    try:
        errand, trip = provider.take_errand(request)
        identity = provider.prove(request, trip, with_email="next" not in errand)
        first, wanted = _carry_out(request, errand, identity)
    except DeadLink as dead:
        return dead_link(request, dead, invitation=True)
    except Rejected as refusal:
        return _failed(request, refusal, errand)
    accounts = sorted(accounts_of(identity), key=lambda account: _team_of(account) != first)
    if not accounts:
        unknown = Forbidden(
            Sentence(
                "Your account at %(provider)s is not connected to any team.",
                provider=provider_name(),
            )
        )
        return _failed(request, unknown, unknown=True)
    sessions.hold_identity(request.session, identity)
    return arrive(request, accounts, Way.SSO, wanted)


@never_cache
@require_form_methods
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        link = invitations.open_invitation(hash_token(secret))
    except DeadLink as dead:
        return dead_link(request, dead, invitation=True)
    if "sso" in request.POST:
        return leave(request, {"invitation": link.digest}, afresh=True)
    form = PasswordForm(posted(request), ask_current=False)
    if form.is_valid():
        with form.showing_refusals():
            account = invitations.accept_with_password(link, form.cleaned_data["new"])
            return arrive(request, [account], Way.PASSWORD)
    member = invitations.invited(link).credential.member
    context = {
        "form": form,
        "link": link,
        "member": member,
        "role": current_roster(member.team_id).member(member.name).role,
        "sso": provider_name(),
        "passwords": not (provider.sso_required() or link.email),
    }
    return render(request, "accounts/invitation.html", context, status=form.status)


def _carry_out(request: HttpRequest, errand: Errand, identity: Identity) -> tuple[str, str]:
    """Returns the team to open first, and the page."""
    if "invitation" in errand:
        link = invitations.open_invitation(errand["invitation"])
        return _team_of(invitations.accept_with_identity(link, identity)), ""
    if "connect" not in errand:
        return errand["team"], errand["next"]
    account = sessions.session_account(request.session, errand["team"])
    if account is None or account.stamp != errand["connect"]:
        raise Unauthorized(Sentence("You were signed out on the way, so nothing was connected."))
    with open_log(account.credential.member.team_id) as log:
        connect_identity(log, account, identity)
    messages.success(request, _("Single sign-on is connected. Your other sessions have ended."))
    return errand["team"], reverse("account", args=[errand["team"]])


def _team_of(account: Account) -> str:
    return account.credential.member.team.name


def _failed(
    request: HttpRequest, refusal: Rejected, errand: Errand | None = None, *, unknown: bool = False
) -> HttpResponse:
    context = {
        "detail": refusal.shown,
        "unknown": unknown,
        "down": refusal.code == 503,
        "invited": errand and "invitation" in errand,
        "signed_in": sessions.session_teams(request.session),
        "command": command_name(),
    }
    status = 403 if refusal.code == 401 else refusal.code
    return render(request, "accounts/sso_failed.html", context, status=status)
