"""Tokens, and forms that issue a secret. It appears only in the response that issues it."""

import json
import shlex
from collections.abc import Callable, Iterable
from urllib.parse import quote

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.selectors import last_issued_seq
from accounts.views.member_forms import add_member_data
from channels_core.errors import Conflict
from channels_core.log.transaction import Log, open_log, write_as
from channels_core.team_changes import edit_team
from channels_core.teams.roster import current_roster
from channels_core.teams.spec import fold_name
from channels_core.tokens import issue_token, list_tokens, revoke_token
from channels_core.vocabulary import Kind, MemberType, Route
from web.auth import TeamRequest
from web.base_url import request_base_url
from web.forms.base import Form, choices, name_field, posted
from web.settings_pages import render_tab, settings_action, settings_view


class CredentialForm(Form):
    """Good for one credential: it names its user's latest, which a reload finds out of date."""

    after = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, request: TeamRequest) -> None:
        data = posted(request)
        latest = last_issued_seq(request.actor)
        super().__init__(data and data.dict() | {"after": latest})
        self.actor, self.sent_after = request.actor, request.POST.get("after")
        self.initial |= {"after": latest, "member": request.GET.get("member")}

    def issue(self, service: Callable[[Log], str]) -> str | None:
        if self.is_valid():
            with self.catch_rejections(), open_log(self.actor.team_id) as log:
                if self.sent_after != last_issued_seq(self.actor):
                    raise Conflict(
                        gettext(
                            "You have issued a token or link since this form was opened, and "
                            "it cannot be shown again. Nothing new was issued. "
                            "Submit again for another."
                        )
                    )
                return service(log)
        return None


class LinkForm(CredentialForm):
    member = forms.ChoiceField(label=_("Member"))

    def __init__(self, request: TeamRequest, names: Iterable[str]) -> None:
        super().__init__(request)
        offered = [("", gettext("Choose a member")), *choices(sorted(names, key=fold_name))]
        self.fields["member"].choices = offered  # type: ignore[attr-defined]


class TokenForm(LinkForm):
    label = forms.CharField(label=_("Label (optional)"), required=False, max_length=100)


class ConnectForm(CredentialForm):
    name = name_field(
        _("Agent name"),
        help_text=_("A new name adds an agent that you supervise."),
        initial="assistant",
    )


@settings_view
def token_list(request: TeamRequest) -> HttpResponse:
    form = TokenForm(request, request.roster.spec.members)

    def issue(log: Log) -> str:
        given = form.cleaned_data
        return issue_token(log, request.actor, given["member"], given["label"])

    if secret := form.issue(issue):
        return _show_token(request, form.cleaned_data["member"], secret)
    tokens, types = list_tokens(request.roster.team_id), request.roster.graph.types
    active = [(token, types[token["member"]]) for token in tokens if not token["revoked_at"]]
    return render_tab(
        request,
        "settings_tokens",
        "tokens",
        form=form,
        tokens=active,
        revoked=len(tokens) - len(active),
    )


@settings_view
def connect(request: TeamRequest) -> HttpResponse:
    """An agent and its token in one step: where a new team starts."""
    form, actor = ConnectForm(request), request.actor
    if agents := request.roster.graph.agents:
        form.initial["name"] = agents[0]

    def add_and_issue(log: Log) -> str:
        given = form.cleaned_data
        known = {fold_name(name): name for name in log.roster.graph.agents}
        if fold_name(given["name"]) not in known:
            agent = {"type": "agent", "supervisor": actor.name}
            edit_team(log, actor, lambda data: add_member_data(data, given["name"], agent))
            known = {fold_name(name): name for name in log.roster.graph.agents}
        given["name"] = known[fold_name(given["name"])]
        return issue_token(log, actor, given["name"])

    if secret := form.issue(add_and_issue):
        return _show_token(request, form.cleaned_data["name"], secret)
    return render_tab(request, "settings_tokens", "connect", form=form, agents=agents)


@settings_action
def revoke(request: TeamRequest, token_id: int) -> HttpResponse:
    token = write_as(request.actor, revoke_token, token_id)
    said = gettext("The token of %(name)s ending in %(hint)s is revoked.")
    messages.success(request, said % {"name": token["member"], "hint": token["ends_with"]})
    return redirect("settings_tokens", request.roster.name)


def _show_token(request: TeamRequest, name: str, secret: str) -> HttpResponse:
    roster = request.roster = current_roster(request.roster.team_id)  # the member may be new
    member = roster.member(name)
    words = [f"curl -H {shlex.quote(f'Authorization: Bearer {secret}')}"]
    greets = bool(member.supervisor) and Kind.INFO in roster.graph.kinds[Route.REPORT]
    if greets:
        body = json.dumps({"to": "@supervisor", "kind": "info", "body": "Hello, I am connected."})
        words += ["-H 'Content-Type: application/json'", f"-d {shlex.quote(body)}"]
    path = "messages" if greets else f"members/{quote(name)}/messages?limit=5"
    words.append(shlex.quote(f"{request_base_url(request)}/api/v1/{path}"))
    return render_tab(
        request,
        "settings_tokens",
        "token",
        name=name,
        is_agent=member.type is MemberType.AGENT,
        is_human=member.type is MemberType.HUMAN,
        secret=secret,
        greeted=member.supervisor if greets else "",
        curl=" \\\n  ".join(words),
    )
