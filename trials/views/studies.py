"""The pages of studies, and their live regions."""

import secrets
from importlib.resources import files

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents.views.regions import Cursor, Id
from channels_core.log.transaction import write_as
from channels_core.validation import Strict, parse
from channels_core.vocabulary import Role
from trials.models import Study
from trials.schemas.studies import StudyGeneration
from trials.selectors import studies as selectors
from trials.selectors.study_estimates import estimate_study
from trials.selectors.study_reports import judge_study
from trials.services import studies as services
from trials.studies.plan import build_plan, sealed_plan
from trials.studies.studyfile import read_study, write_study
from trials.views.judge_report import judge_report_context, wants_partial
from web.actions import action, commit
from web.auth import TeamRequest, team_view
from web.forms.base import TeamFileForm, posted, require_form_methods
from web.live.regions import Context, Viewer
from web.pages import page

_PAGE = 20


class StudyForm(TeamFileForm):
    key = forms.CharField(max_length=64, widget=forms.HiddenInput)

    def __init__(self, request: TeamRequest) -> None:
        example = (files("trials.studies") / "example.yaml").read_text("utf-8")
        initial = {"text": example, "key": secrets.token_hex(16)}
        super().__init__(posted(request), request.FILES or None, initial=initial)
        self.fields["text"].label = _("Study file")
        self.fields["text"].widget.attrs["rows"] = 26


@page("studies/list_page.html")
def list_page(request: TeamRequest) -> Context:
    before = parse(Cursor, request.GET.dict()).before or ""
    return {"before": before}


@team_view(Role.OPERATOR)
@require_form_methods
def start_page(request: TeamRequest) -> HttpResponse:
    """The file, then its estimate, and only from there the start."""
    form, step = StudyForm(request), request.POST.get("step")
    if step != "edit" and form.is_valid():
        with form.catch_rejections():
            source = form.source()
            plan = build_plan(read_study(source))
            if step == "start":
                study = write_as(
                    request.actor, services.start_study, plan, form.cleaned_data["key"]
                )
                return redirect("study", request.roster.name, study.seq)
            context: Context = {
                "plan": plan,
                "cost": estimate_study(request.roster, plan),
                "text": source if isinstance(source, str) else write_study(plan.file),
                "key": secrets.token_hex(16),
            }
            return render(request, "studies/estimate_page.html", context)
    return render(request, "studies/start_page.html", {"form": form}, status=form.status)


@page("studies/study_page.html")
def study_page(request: TeamRequest, study_id: int) -> Context:
    study = selectors.find_study(request.roster, request.actor, study_id)
    sealed = selectors.study_registration(study)
    return {"study": study, "plan": sealed_plan(sealed), "sealed": sealed}


@page("studies/report.html")
def report_fragment(request: TeamRequest, study_id: int) -> Context:
    """Fetched separately from the study's page, because judging takes seconds."""
    study = selectors.find_study(request.roster, request.actor, study_id)
    report = judge_study(study, partial=wants_partial(request))
    return {"study": study, "report": report, "judged": judge_report_context(report)}


@action
async def change_action(request: TeamRequest, study_id: int, verb: str) -> None:
    if verb not in services.STUDY_ACTIONS:
        raise Http404
    await commit(request, services.STUDY_ACTIONS[verb], study_id)


class _StudyQuery(Strict):
    study: Id


def _find(viewer: Viewer, argument: str) -> Study:
    study_id = parse(_StudyQuery, {"study": argument}).study
    return selectors.find_study(viewer.roster, viewer.actor, study_id)


def list_region(viewer: Viewer, argument: str) -> Context:
    before = parse(Cursor, {"before": argument or None}).before
    studies = selectors.list_studies(viewer.roster, viewer.actor, limit=_PAGE + 1, before=before)
    return {
        "studies": [selectors.summarize_study(study) for study in studies[:_PAGE]],
        "before": before,
        "older": studies[_PAGE - 1].seq if len(studies) > _PAGE else None,
    }


def state_region(viewer: Viewer, argument: str) -> Context:
    study = _find(viewer, argument)
    return {"study": study, "state": selectors.study_state(study)}


def progress_region(viewer: Viewer, argument: str) -> Context:
    study = _find(viewer, argument)
    plan, state = selectors.study_plan(study), selectors.study_state(study)
    rows: dict[tuple[str, int], list[StudyGeneration]] = {
        (name, repeat + 1): [] for name in plan.conditions for repeat in range(plan.file.repeats)
    }
    started = selectors.list_generations(study, plan, personas=False)
    for each in started:
        rows[each["condition"], each["repeat"]].append(each)
    return {
        "study": selectors.summarize_study(study),
        "state": state,
        "position": state.last and plan.position(state.last.step),
        "file": plan.file,
        "rows": [(*key, its, range(plan.file.generations - len(its))) for key, its in rows.items()],
        "troubled": [each for each in started if each["failed_turns"]][-_PAGE:],
    }
