"""The audit's tab for judging the team's own history."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.sessions import session_actor, session_teams
from channels_core.errors import Forbidden, Rejected, TooLarge
from channels_core.log.transaction import write_as
from channels_core.teams.roster import Actor
from channels_core.text import quoted
from channels_core.validation import parse
from channels_core.vocabulary import Role
from trials.schemas.judgments import MAX_PERIODS, HistoryRange, NewJudgment
from trials.selectors import judgments
from trials.services import registrations
from trials.views.judge_report import judge_report_context, wants_partial
from web.auth import TeamRequest, team_view
from web.live.regions import Context, Viewer
from web.pages import page


@page("judging/page.html")
def traditions_page(request: TeamRequest) -> Context:
    context = _form_context(request) | {"asked": request.GET.dict()}
    if not request.GET:
        return context
    try:
        fields, against = _read_form(request, request.GET.dict())
        report = judgments.explore_history(request.actor, parse(HistoryRange, fields), against)
    except Rejected as rejection:
        return context | _error_context(rejection)
    return context | {"judged": judge_report_context(report)}


@page("judging/judgment.html")
def judgment_page(request: TeamRequest, seq: int) -> Context:
    sealed = judgments.find_judgment(request.actor, seq)
    try:
        report = judgments.judge_registered(sealed, partial=wants_partial(request))
    except TooLarge as rejection:
        return {"registration": sealed} | _error_context(rejection)
    return {"registration": sealed, "judged": judge_report_context(report)}


@team_view(Role.OPERATOR)
@require_POST
def register_judgment(request: TeamRequest) -> HttpResponse:
    draft = {key: request.POST.get(key, "") for key in ("name", "periods", "period", "against")}
    try:
        fields, against = _read_form(request, draft)
        new = parse(NewJudgment, fields)
        sealed = write_as(request.actor, registrations.register_judgment, new, against)
    except Rejected as rejection:
        context = _form_context(request) | _error_context(rejection) | {"draft": draft}
        context["viewer"] = Viewer.of(request)
        return render(request, "judging/page.html", context, status=rejection.code)
    return redirect("judgment", request.roster.name, sealed.seq)


def _form_context(request: TeamRequest) -> Context:
    return {
        "registered": judgments.list_judgments(request.actor),
        "other_teams": [t for t in session_teams(request.session) if t != request.roster.name],
        "most_periods": MAX_PERIODS,
    }


def _read_form(request: TeamRequest, form: Context) -> tuple[Context, list[Actor]]:
    """A form's filled fields, and who this browser is in the team that it compares with."""
    fields = {key: value for key, value in form.items() if value}
    if not (team := fields.pop("against", None)):
        return fields, []
    if other := session_actor(request.session.session_key, team):
        return fields, [other]
    raise Forbidden(_("Sign in to %(team)s to compare with it.") % {"team": quoted(team)})


def _error_context(rejection: Rejected) -> Context:
    return {"problem": rejection.shown, "status": rejection.code}
