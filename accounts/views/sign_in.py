"""Signing in and out, and new teams."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts import sessions
from accounts.oidc.client import provider_name, sso_required
from accounts.selectors import InvalidLink, any_team_exists
from accounts.services import passwords
from accounts.services.accounts import create_team_with_admin
from accounts.services.links import redeem_link
from accounts.services.throttle import device_tokens
from accounts.services.welcome import command_name
from accounts.sessions import SignInMethod
from accounts.views.after_sign_in import complete_sign_in, invalid_link_page
from accounts.views.forms import NewTeamFileForm, NewTeamForm, SignInForm
from channels_core.tokens import hash_token
from channels_core.vocabulary import HARNESS
from web.auth import error_page
from web.forms.base import posted, require_form_methods


@never_cache
@require_safe
def home(request: HttpRequest) -> HttpResponse:
    if sessions.in_setup(request.session):
        return redirect("new_team")
    if teams := sessions.session_teams(request.session):
        return redirect("overview", teams[0])
    if any_team_exists():
        return redirect("sign_in")
    return render(request, "accounts/first_run.html", {"command": command_name()})


@never_cache
@require_form_methods
def sign_in(request: HttpRequest) -> HttpResponse:
    if not any_team_exists():
        return redirect("home")
    form = SignInForm(posted(request), initial={"team": request.GET.get("team", "")})
    if form.is_valid():
        with form.catch_rejections():
            address, devices = request.META.get("REMOTE_ADDR", ""), device_tokens(request)
            account = passwords.authenticate(address, devices, **form.cleaned_data)
            return complete_sign_in(
                request, [account], SignInMethod.PASSWORD, request.GET.get("next", "")
            )
    context = {
        "form": form,
        "command": command_name(),
        "sso": provider_name(),
        "passwords": not sso_required(),
    }
    return render(request, "accounts/sign_in.html", context, status=form.status)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    request.session.flush()
    return redirect("sign_in")


@never_cache
@require_safe
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method == "HEAD":  # link checkers ask this way
        return HttpResponse()
    try:
        link = redeem_link(hash_token(secret), is_invitation=False)
    except InvalidLink as invalid:
        return invalid_link_page(request, invalid)
    if link.account is None:
        sessions.begin_setup(request.session)
        return redirect("new_team")
    wanted = request.GET.get("next", "")
    if link.issued_by == HARNESS:
        return complete_sign_in(request, [link.account], SignInMethod.SERVER_LINK, wanted)
    return complete_sign_in(
        request, [link.account], SignInMethod.ADMIN_LINK, wanted, issuer=link.issued_by
    )


@never_cache
@require_form_methods
def new_team(request: HttpRequest) -> HttpResponse:
    if not sessions.may_create_team(request.session):
        if sessions.session_teams(request.session):
            return error_page(
                request, 403, _("Only an admin can create a team"), _("Ask a team admin.")
            )
        return redirect(f"{reverse('sign_in')}?{urlencode({'next': request.get_full_path()})}")
    from_file = "file" in request.GET
    form = (NewTeamFileForm if from_file else NewTeamForm)(posted(request), request.FILES or None)
    if form.is_valid():
        with form.catch_rejections():
            spec, admin = form.team_and_admin()
            account = create_team_with_admin(spec, admin, sessions.stored_identity(request.session))
            method = sessions.creators_method(request.session)
            sessions.end_setup(request.session)
            sessions.sign_in(request, account, method)
            return redirect("connect", spec.team)
    context = {"form": form, "from_file": from_file, "first": sessions.in_setup(request.session)}
    return render(request, "accounts/new_team.html", context, status=form.status)
