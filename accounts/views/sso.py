"""Single sign-on, and invitations, which may end in it."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from accounts import sessions
from accounts.oidc import client
from accounts.oidc.client import Identity, Intent, provider_name
from accounts.retention import schedule_cleanup
from accounts.selectors import InvalidLink, accounts_for_identity, get_invitation, invited_account
from accounts.services import invitations
from accounts.services.accounts import connect_identity
from accounts.services.welcome import command_name
from accounts.sessions import SignInMethod
from accounts.views.after_sign_in import complete_sign_in, invalid_link_page
from accounts.views.forms import PasswordForm
from channels_core.errors import Forbidden, Rejected, Unauthorized
from channels_core.i18n import Sentence
from channels_core.log.transaction import open_log
from channels_core.teams.roster import current_roster
from channels_core.tokens import hash_token
from web.forms.base import posted, require_form_methods

_SIGN_IN_SECONDS = 3600


@never_cache
@require_POST
def sso_start(request: HttpRequest) -> HttpResponse:
    intent = {"next": request.GET.get("next", "")[:2000], "team": request.GET.get("team", "")[:64]}
    return redirect_to_provider(request, intent, force_login="afresh" in request.POST)


def redirect_to_provider(
    request: HttpRequest, intent: Intent, *, force_login: bool
) -> HttpResponse:
    """A page that moves on by itself: the form-action policy forbids a redirect after a POST."""
    if not client.sso_enabled():
        raise Http404
    is_anonymous = request.session.is_empty()
    try:
        url = iri_to_uri(client.authorization_url(request, intent, force_login=force_login))
    except Rejected as refusal:
        return _failed(request, refusal)
    if is_anonymous:
        request.session.set_expiry(_SIGN_IN_SECONDS)
        schedule_cleanup()
    response = render(request, "accounts/redirecting.html", {"url": url, "sso": provider_name()})
    response["Refresh"] = f"0; url={url}"
    return response


@never_cache
@require_GET
def sso_callback(request: HttpRequest) -> HttpResponse:
    if not client.sso_enabled():
        raise Http404
    intent: Intent = {}
    try:
        intent, state_data = client.pop_state(request)
        identity = client.verify_identity(request, state_data, with_email="next" not in intent)
        first, wanted = _apply_intent(request, intent, identity)
    except InvalidLink as invalid:
        return invalid_link_page(request, invalid, invitation=True)
    except Rejected as refusal:
        return _failed(request, refusal, intent)
    accounts = sorted(
        accounts_for_identity(identity), key=lambda account: account.member.team.name != first
    )
    if not accounts:
        unknown = Forbidden(
            Sentence(
                "Your account at %(provider)s is not connected to any team.",
                provider=provider_name(),
            )
        )
        return _failed(request, unknown, unknown=True)
    sessions.store_identity(request.session, identity)
    return complete_sign_in(request, accounts, SignInMethod.SSO, wanted)


@never_cache
@require_form_methods
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        link = get_invitation(hash_token(secret))
    except InvalidLink as invalid:
        return invalid_link_page(request, invalid, invitation=True)
    if "sso" in request.POST:
        return redirect_to_provider(request, {"invitation": link.digest}, force_login=True)
    form = PasswordForm(posted(request), ask_current=False)
    if form.is_valid():
        with form.catch_rejections():
            account = invitations.accept_with_password(link, form.cleaned_data["new"])
            return complete_sign_in(request, [account], SignInMethod.PASSWORD)
    member = invited_account(link).member
    context = {
        "form": form,
        "link": link,
        "member": member,
        "role": current_roster(member.team_id).member(member.name).role,
        "sso": provider_name(),
        "passwords": not (client.sso_required() or link.email),
    }
    return render(request, "accounts/invitation.html", context, status=form.status)


def _apply_intent(request: HttpRequest, intent: Intent, identity: Identity) -> tuple[str, str]:
    """Returns the team to open first, and the page."""
    if "invitation" in intent:
        link = get_invitation(intent["invitation"])
        return invitations.accept_with_identity(link, identity).member.team.name, ""
    if "connect" not in intent:
        return intent["team"], intent["next"]
    account = sessions.session_account(request.session, intent["team"])
    if account is None or account.stamp != intent["connect"]:
        raise Unauthorized(Sentence("You were signed out on the way, so nothing was connected."))
    with open_log(account.member.team_id) as log:
        connect_identity(log, account, identity)
    messages.success(request, _("Single sign-on is connected. Your other sessions have ended."))
    return intent["team"], reverse("account", args=[intent["team"]])


def _failed(
    request: HttpRequest, refusal: Rejected, intent: Intent | None = None, *, unknown: bool = False
) -> HttpResponse:
    context = {
        "detail": refusal.shown,
        "unknown": unknown,
        "down": refusal.code == 503,
        "invited": intent and "invitation" in intent,
        "signed_in": sessions.session_teams(request.session),
        "command": command_name(),
    }
    status = 403 if refusal.code == 401 else refusal.code
    return render(request, "accounts/sso_failed.html", context, status=status)
