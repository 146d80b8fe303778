"""Signing in and out, and new teams."""

from urllib.parse import urlencode

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts import passwords, sessions
from accounts.links import DeadLink, spend
from accounts.sessions import Way
from accounts.sso.provider import provider_name, sso_required
from accounts.throttle import marks_on
from accounts.views.arriving import arrive, dead_link, founders_account
from accounts.views.forms import NewTeamFileForm, NewTeamForm, SignInForm
from accounts.welcome import command_name
from channels_core.log.transaction import open_log
from channels_core.models import Team
from channels_core.team_changes import create_team
from channels_core.tokens import hash_token
from channels_core.vocabulary import HARNESS
from web.auth import refuse
from web.forms.base import posted, require_form_methods


@never_cache
@require_safe
def home(request: HttpRequest) -> HttpResponse:
    if sessions.in_setup(request.session):
        return redirect("new_team")
    if teams := sessions.session_teams(request.session):
        return redirect("overview", teams[0])
    if Team.objects.exists():
        return redirect("sign_in")
    return render(request, "accounts/first_run.html", {"command": command_name()})


@never_cache
@require_form_methods
def sign_in(request: HttpRequest) -> HttpResponse:
    if not Team.objects.exists():
        return redirect("home")
    form = SignInForm(posted(request), initial={"team": request.GET.get("team", "")})
    if form.is_valid():
        with form.showing_refusals():
            address, marks = request.META.get("REMOTE_ADDR", ""), marks_on(request)
            account = passwords.authenticate(address, marks, **form.cleaned_data)
            return arrive(request, [account], Way.PASSWORD, request.GET.get("next", ""))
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
        link = spend(hash_token(secret), is_invitation=False)
    except DeadLink as dead:
        return dead_link(request, dead)
    if link.account is None:
        sessions.begin_setup(request.session)
        return redirect("new_team")
    wanted = request.GET.get("next", "")
    if link.issued_by == HARNESS:
        return arrive(request, [link.account], Way.SERVER_LINK, wanted)
    return arrive(request, [link.account], Way.ADMIN_LINK, wanted, lender=link.issued_by)


@never_cache
@require_form_methods
def new_team(request: HttpRequest) -> HttpResponse:
    if not sessions.may_create_team(request.session):
        if sessions.session_teams(request.session):
            return refuse(
                request, 403, _("Only an admin can create a team"), _("Ask one of yours.")
            )
        return redirect(f"{reverse('sign_in')}?{urlencode({'next': request.get_full_path()})}")
    from_file = "file" in request.GET
    form = (NewTeamFileForm if from_file else NewTeamForm)(posted(request), request.FILES or None)
    if form.is_valid():
        with form.showing_refusals():
            spec, admin = form.team_and_admin()
            with transaction.atomic(), open_log(create_team(spec, admin).pk) as log:
                account = founders_account(request, log, admin, f"{admin} created the team.")
            way = sessions.founders_way(request.session)
            sessions.end_setup(request.session)
            sessions.join(request, account, way)
            return redirect("connect", spec.team)
    context = {"form": form, "from_file": from_file, "first": sessions.in_setup(request.session)}
    return render(request, "accounts/new_team.html", context, status=form.status)
