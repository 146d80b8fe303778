"""The people of a team: invitations, one-time links and resets."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.oidc.client import provider_name, sso_enabled, sso_required
from accounts.schemas import Invitee
from accounts.selectors import invited_account, list_people, pending_invitations
from accounts.services import invitations
from accounts.services.accounts import reset_access
from accounts.services.links import issue_link
from accounts.views.member_forms import role_field
from accounts.views.tokens import CredentialForm, LinkForm
from channels_core.errors import NotFound
from channels_core.log.transaction import Log, write_as
from channels_core.validation import parse
from web.auth import TeamRequest
from web.forms.base import name_field
from web.settings_pages import render_tab, settings_action, settings_view


class InviteForm(CredentialForm):
    name = name_field(
        _("Name"), focus=True, help_text=_("One word. Agents see it on everything they send.")
    )
    role = role_field()
    email = forms.CharField(
        label=_("Email address (optional)"),
        required=False,
        max_length=320,
        widget=forms.EmailInput,
        help_text=_(
            "If set, only someone who verifies this address with single sign-on can accept. No "
            "email is sent."
        ),
    )

    def __init__(self, request: TeamRequest) -> None:
        super().__init__(request)
        if not sso_enabled():
            del self.fields["email"]
        if (name := request.GET.get("name", "")) in request.roster.graph.humans:
            self.initial |= {"name": name, "role": request.roster.member(name).role}

    def invitee(self) -> Invitee:
        given = {key: value for key, value in self.cleaned_data.items() if value and key != "after"}
        return parse(Invitee, given)


@settings_view
def people(request: TeamRequest) -> HttpResponse:
    form = LinkForm(request, request.roster.graph.humans)
    if url := form.issue(lambda log: issue_link(log, request.actor, form.cleaned_data["member"])):
        return render_tab(
            request, "settings_people", "link", name=form.cleaned_data["member"], secret=url
        )
    pending = pending_invitations(request.roster)
    return render_tab(
        request,
        "settings_people",
        "people",
        form=form,
        people=list_people(request.roster),
        invited=set(pending),
        invitations=list(pending.items()),
        links=not sso_required(),
    )


@settings_view
def invite(request: TeamRequest) -> HttpResponse:
    form = InviteForm(request)

    def issue(log: Log) -> str:
        link, url = invitations.invite(log, request.actor, form.invitee())
        form.cleaned_data["name"] = invited_account(link).member.name
        return url

    if url := form.issue(issue):
        sso = provider_name()
        return render_tab(
            request, "settings_people", "invited", secret=url, sso=sso, **form.cleaned_data
        )
    return render_tab(request, "settings_people", "invite", form=form)


@settings_action
def withdraw(request: TeamRequest, name: str) -> HttpResponse:
    write_as(request.actor, invitations.withdraw_invitation, name)
    messages.success(
        request, gettext("The invitation for %(name)s no longer works.") % {"name": name}
    )
    return redirect("settings_people", request.roster.name)


@settings_action
def reset_sign_in(request: TeamRequest, name: str) -> HttpResponse:
    if name not in request.roster.graph.humans:
        raise NotFound(gettext("This team has no such person."))
    write_as(request.actor, reset_access, name)
    said = gettext("%(name)s is signed out everywhere, until invited again.")
    messages.success(request, said % {"name": name})
    return redirect("settings_people", request.roster.name)
