"""The pages of studies. What changes on them is in regions.py."""

import secrets
from importlib.resources import files
from typing import Any

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents.views.regions import Place
from channels_core.log.transaction import open_log
from channels_core.validation import parse
from channels_core.vocabulary import Role
from trials.studies import controlling, reading
from trials.studies.estimating import estimate
from trials.studies.judging import judge_study
from trials.studies.plan import plan_of
from trials.studies.studyfile import read_study, write_study
from trials.views.judgments.extent import wants_partial
from trials.views.judgments.presenting import present
from trials.views.studies import regions  # noqa: F401  (registers them)
from web.actions import action, commit
from web.auth import TeamRequest, team_view
from web.errors import read_only_page
from web.forms.base import TeamFileForm, posted, require_form_methods


class StudyForm(TeamFileForm):
    key = forms.CharField(max_length=64, widget=forms.HiddenInput)

    def __init__(self, request: TeamRequest) -> None:
        example = (files("trials.studies") / "example.yaml").read_text("utf-8")
        initial = {"text": example, "key": secrets.token_hex(16)}
        super().__init__(posted(request), request.FILES or None, initial=initial)
        self.fields["text"].label = _("Study file")
        self.fields["text"].widget.attrs["rows"] = 26


@read_only_page
def list_page(request: TeamRequest) -> HttpResponse:
    before = parse(Place, request.GET.dict()).before or ""
    return render(request, "studies/list_page.html", {"before": before})


@team_view(Role.OPERATOR)
@require_form_methods
def start_page(request: TeamRequest) -> HttpResponse:
    """The file, then its estimate, and only from there the start."""
    form, step = StudyForm(request), request.POST.get("step")
    if step != "edit" and form.is_valid():
        with form.showing_refusals():
            source = form.source()
            plan = plan_of(read_study(source))
            if step == "start":
                with open_log(request.actor.team_id) as log:
                    study = controlling.start_study(
                        log, request.actor, plan, form.cleaned_data["key"]
                    )
                return redirect("study", request.roster.name, study.seq)
            context: dict[str, Any] = {
                "plan": plan,
                "cost": estimate(request.roster, plan),
                "text": source if isinstance(source, str) else write_study(plan.file),
                "key": secrets.token_hex(16),
            }
            return render(request, "studies/estimate_page.html", context)
    return render(request, "studies/start_page.html", {"form": form}, status=form.status)


@read_only_page
def study_page(request: TeamRequest, study_id: int) -> HttpResponse:
    study = reading.find_study(request.roster, request.actor, study_id)
    context = {"study": study, "plan": reading.plan_for(study), "sealed": reading.sealed(study)}
    return render(request, "studies/study_page.html", context)


@read_only_page
def report(request: TeamRequest, study_id: int) -> HttpResponse:
    """A part of the study's page, fetched apart from it because judging takes seconds."""
    study = reading.find_study(request.roster, request.actor, study_id)
    judged = judge_study(study, partial=wants_partial(request))
    context = {"study": study, "report": judged.report, "remarks": judged.remarks}
    return render(
        request, "studies/report.html", context | {"judged": present(judged.report.as_data())}
    )


@action
async def change(request: TeamRequest, study_id: int, verb: str) -> None:
    if verb not in controlling.CHANGES:
        raise Http404
    await commit(request, controlling.CHANGES[verb], study_id)
