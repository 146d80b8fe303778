"""Judging the team's own history, as a tab of the audit."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.sessions import session_actor, session_teams
from audit.views.reading import audit_page
from channels_core.errors import Forbidden, Rejected, TooLarge
from channels_core.log.transaction import open_log
from channels_core.teams.roster import Actor
from channels_core.text import quoted
from channels_core.validation import parse
from channels_core.vocabulary import Role
from trials.judge import judgments
from trials.views.judgments.extent import wants_partial
from trials.views.judgments.presenting import present
from web.auth import TeamRequest, team_view
from web.live.regions import Context, Viewer


@audit_page("judging/page.html")
def traditions_page(request: TeamRequest) -> Context:
    context = _forms(request) | {"asked": request.GET.dict()}
    if not request.GET:
        return context
    try:
        fields, against = _read(request, request.GET.dict())
        report = judgments.explore(request.actor, parse(judgments.Cut, fields), against)
    except Rejected as rejection:
        return context | _refused(rejection)
    return context | {"judged": present(report.as_data())}


@audit_page("judging/judgment.html")
def judgment_page(request: TeamRequest, seq: int) -> Context:
    sealed = judgments.find_judgment(request.actor, seq)
    try:
        report = judgments.judge_registered(sealed, partial=wants_partial(request))
    except TooLarge as rejection:
        return {"registration": sealed} | _refused(rejection)
    return {"registration": sealed, "judged": present(report.as_data())}


@team_view(Role.OPERATOR)
@require_POST
def register_judgment(request: TeamRequest) -> HttpResponse:
    draft = {key: request.POST.get(key, "") for key in ("name", "periods", "period", "against")}
    try:
        fields, against = _read(request, draft)
        new = parse(judgments.NewJudgment, fields)
        with open_log(request.actor.team_id) as log:
            sealed = judgments.register_judgment(log, request.actor, new, against)
    except Rejected as rejection:
        context = _forms(request) | _refused(rejection) | {"draft": draft}
        context["viewer"] = Viewer.of(request)
        return render(request, "judging/page.html", context, status=rejection.code)
    return redirect("judgment", request.roster.name, sealed.seq)


def _forms(request: TeamRequest) -> Context:
    return {
        "registered": judgments.judgments(request.actor),
        "other_teams": [t for t in session_teams(request.session) if t != request.roster.name],
        "most_periods": judgments.MOST_PERIODS,
    }


def _read(request: TeamRequest, form: dict[str, Any]) -> tuple[dict[str, Any], list[Actor]]:
    """A form's filled fields, and who this browser is in the team that it compares with."""
    fields = {key: value for key, value in form.items() if value}
    if not (team := fields.pop("against", None)):
        return fields, []
    if other := session_actor(request.session.session_key, team):
        return fields, [other]
    raise Forbidden(_("Sign in to %(team)s to compare with it.") % {"team": quoted(team)})


def _refused(rejection: Rejected) -> Context:
    return {"problem": rejection.shown, "status": rejection.code}
