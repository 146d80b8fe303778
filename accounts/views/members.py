from collections import Counter

from django.http import HttpResponse

from accounts.selectors import former_members, team_history
from accounts.views.member_forms import DeactivateForm, MemberForm
from channels_core.teams.spec import fold_name
from channels_core.tokens import list_tokens
from channels_core.vocabulary import HARNESS, MemberType
from web.auth import TeamRequest
from web.pages import read_only_page
from web.settings_pages import render_tab, save_or_render, settings_view


@read_only_page
def member_list(request: TeamRequest) -> HttpResponse:
    roster, order = request.roster, list(MemberType)
    tokens = Counter(token["member"] for token in list_tokens(roster.team_id, revoked_at=None))
    members = sorted(
        roster.spec.members.items(), key=lambda m: (order.index(m[1].type), fold_name(m[0]))
    )
    return render_tab(
        request,
        "settings",
        "members",
        members=[(name, member, tokens[name]) for name, member in members],
        former=former_members(roster.team_id),
    )


@settings_view
def add_member(request: TeamRequest) -> HttpResponse:
    return save_or_render(MemberForm(request), "settings", "member")


@settings_view
def edit_member(request: TeamRequest, name: str) -> HttpResponse:
    member = request.roster.member(name)
    form = MemberForm(request, name)
    return save_or_render(form, "settings", "member", name=name, member=member)


@settings_view
def deactivate_member(request: TeamRequest, name: str) -> HttpResponse:
    roster = request.roster
    member = roster.member(name)
    return save_or_render(
        DeactivateForm(request, name),
        "settings",
        "deactivate",
        name=name,
        member=member,
        subordinates=roster.graph.subordinates(name),
        unsteered=[n for n, other in roster.spec.members.items() if other.collaborators == [name]],
    )


@read_only_page
def history_page(request: TeamRequest) -> HttpResponse:
    page = team_history(request.roster.team_id, request.GET.get("page"))
    return render_tab(request, "settings_history", "history", page=page, server=HARNESS)
