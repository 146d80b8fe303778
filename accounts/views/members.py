from django.db.models import Count
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from accounts.administration import bearer_tokens
from accounts.views.member_forms import DeactivateForm, MemberForm
from channels_core.models import Member
from channels_core.teams.spec import fold_name
from channels_core.vocabulary import MemberType
from web.auth import TeamRequest, team_view
from web.settings_pages import settings_view, tab


@team_view()
@require_safe
def member_list(request: TeamRequest) -> HttpResponse:
    roster, order = request.roster, list(MemberType)
    live = bearer_tokens(roster.team_id).filter(revoked_at=None).order_by()
    tokens = dict(live.values_list("member__name").annotate(Count("pk")))
    members = sorted(
        roster.spec.members.items(), key=lambda m: (order.index(m[1].type), fold_name(m[0]))
    )
    return tab(
        request,
        "settings",
        "members",
        members=[(name, member, tokens.get(name, 0)) for name, member in members],
        former=Member.objects.filter(team_id=roster.team_id, active=False).order_by("name"),
    )


@settings_view
def add_member(request: TeamRequest) -> HttpResponse:
    form = MemberForm(request)
    return form.save("settings") or tab(request, "settings", "member", form=form)


@settings_view
def edit_member(request: TeamRequest, name: str) -> HttpResponse:
    member = request.roster.member(name)
    form = MemberForm(request, name)
    return form.save("settings") or tab(
        request, "settings", "member", form=form, name=name, member=member
    )


@settings_view
def deactivate_member(request: TeamRequest, name: str) -> HttpResponse:
    roster = request.roster
    member = roster.member(name)
    form = DeactivateForm(request, name)
    return form.save("settings") or tab(
        request,
        "settings",
        "deactivate",
        form=form,
        name=name,
        member=member,
        subordinates=roster.graph.subordinates(name),
        unsteered=[n for n, other in roster.spec.members.items() if other.collaborators == [name]],
    )
