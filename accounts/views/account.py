"""A person's own account page: their password, single sign-on and credential history."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts import sessions
from accounts.models import Account
from accounts.oidc.client import provider_name, sso_required
from accounts.selectors import credential_history, has_identity, has_password
from accounts.services import passwords
from accounts.services.accounts import disconnect_identity
from accounts.services.throttle import remember_browser
from accounts.views.forms import ConfirmForm, PasswordForm
from accounts.views.sso import redirect_to_provider
from channels_core.log.transaction import open_log
from channels_core.vocabulary import HARNESS
from web.auth import TeamRequest, team_view
from web.forms.base import Form, require_form_methods


class AccountRequest(TeamRequest):
    account: Account


@team_view()
@require_form_methods
def account_page(request: AccountRequest) -> HttpResponse:
    account, about_sso = request.account, "sso" in request.POST
    ask_current = has_password(account) and not sessions.just_used_link(request.session, account)
    for_password = request.POST if request.method == "POST" and not about_sso else None
    password = PasswordForm(for_password, ask_current=ask_current)
    sso = ConfirmForm(request.POST if about_sso else None, ask_current=ask_current, prefix="sso")
    form, act = (sso, _change_sso) if about_sso else (password, _change_password)
    if form.is_valid():
        with form.catch_rejections():
            if ask_current:
                passwords.confirm_password(account, form.cleaned_data["current"])
            return act(request, form)
    context = {
        "password_form": password,
        "sso_form": sso,
        "has_password": has_password(account),
        "has_identity": has_identity(account),
        "sso": provider_name(),
        "passwords": not sso_required(),
        "history": credential_history(account),
        "server": HARNESS,
        "may_create_team": sessions.may_create_team(request.session),
    }
    return render(request, "accounts/account.html", context, status=form.status)


def _change_password(request: AccountRequest, form: Form) -> HttpResponse:
    passwords.set_password(request.account, form.cleaned_data["new"])
    return _saved(request, _("Your password is saved. Your other sessions have ended."))


def _change_sso(request: AccountRequest, form: Form) -> HttpResponse:
    if request.POST["sso"] != "disconnect":
        intent = {"connect": request.account.stamp, "team": request.roster.name}
        return redirect_to_provider(request, intent, force_login=True)
    with open_log(request.actor.team_id) as log:
        disconnect_identity(log, request.account)
    return _saved(request, _("Single sign-on is disconnected. Your other sessions have ended."))


def _saved(request: AccountRequest, message: str) -> HttpResponse:
    sessions.refresh_session(request, request.account)
    messages.success(request, message)
    return remember_browser(request, redirect("account", request.roster.name), [request.account])
