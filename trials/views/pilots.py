"""The pages of pilots, and their live regions."""

from collections.abc import Collection

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from pydantic import Field

from channels_core import clock
from channels_core.log.transaction import open_log
from channels_core.validation import Strict, parse
from channels_core.vocabulary import Role
from screening import selectors as screening_selectors
from trials.reports.files import FORMATS
from trials.reports.retrospective import fresh_retrospective, pilot_context, retrospective_context
from trials.schemas.pilots import Pilot
from trials.selectors.pilot_results import pilot_progress
from trials.selectors.pilots import find_pilot, list_pilots
from trials.services import pilots as lifecycle
from trials.services.pilot_checks import latest_check
from trials.views.judge_report import wants_partial
from trials.views.pilot_form import PilotForm
from web.actions import action, commit
from web.auth import TeamRequest, team_view
from web.errors import read_only_page, with_error_pages
from web.forms.base import require_form_methods
from web.live.regions import Context, Viewer


class _PilotQuery(Strict):
    pilot: int | None = Field(None, ge=1, lt=2**62)


@read_only_page
def list_page(request: TeamRequest) -> HttpResponse:
    return render(request, "pilots/list_page.html")


@team_view(Role.OPERATOR)
@require_form_methods
@with_error_pages
def start_page(request: TeamRequest) -> HttpResponse:
    like = parse(_PilotQuery, request.GET.dict()).pilot
    form = PilotForm(request, find_pilot(request.roster, request.actor, like) if like else None)
    if form.is_valid():
        with form.showing_refusals():
            with open_log(request.actor.team_id) as log:
                pilot = lifecycle.start_pilot(log, request.actor, form.new_pilot())
            return redirect("pilot", request.roster.name, pilot.id)
    return render(request, "pilots/start_page.html", {"form": form}, status=form.status)


@read_only_page
def pilot_page(request: TeamRequest, pilot_id: int) -> HttpResponse:
    pilot = find_pilot(request.roster, request.actor, pilot_id)
    if pilot.end:
        return redirect("retrospective", request.roster.name, pilot.id)
    return render(request, "pilots/progress_page.html", {"pilot": pilot})


def _report(request: TeamRequest, pilot_id: int) -> Context:
    """It has no verdict until the first check is done."""
    pilot = find_pilot(request.roster, request.actor, pilot_id)
    check = latest_check(pilot, partial=wants_partial(request))
    if not check.latest:
        return {"pilot": pilot, "check": check}
    return retrospective_context(check.latest, request.roster, pilot, check.is_final) | {
        "check": check
    }


@read_only_page
def retrospective_page(request: TeamRequest, pilot_id: int) -> HttpResponse:
    return render(request, "pilots/retrospective_page.html", _report(request, pilot_id))


@read_only_page
def retrospective_file(request: TeamRequest, pilot_id: int, format: str) -> HttpResponse:
    if format not in FORMATS:
        raise Http404
    (write, media_type), report = FORMATS[format], _report(request, pilot_id)
    if "verdict" not in report:
        partial = wants_partial(request)
        report = fresh_retrospective(request.roster, report["pilot"], partial=partial)
    name = f"pilot-{report['pilot'].name}{'-partial' * report['verdict'].partial}.{format}"
    saved_as = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(write(report), f"{media_type}; charset=utf-8", headers=saved_as)


@action
async def stop_action(request: TeamRequest, pilot_id: int) -> None:
    await commit(request, lifecycle.stop_pilot, pilot_id)


def _find(viewer: Viewer, argument: str) -> Pilot:
    return find_pilot(viewer.roster, viewer.actor, parse(_PilotQuery, {"pilot": argument}).pilot)


def list_region(viewer: Viewer, _: str) -> Context:
    return {"pilots": [pilot_context(pilot) for pilot in list_pilots(viewer.roster, viewer.actor)]}


def header_region(viewer: Viewer, argument: str) -> Context:
    return {"pilot": _find(viewer, argument)}


def progress_region(viewer: Viewer, argument: str) -> Context:
    pilot = _find(viewer, argument)
    context = pilot_context(pilot)
    if pilot.end:
        return context
    if context["counts_flags"]:
        context |= {
            "screening": screening_selectors.status(),
            "backlog": screening_selectors.backlog(viewer.team_id),
        }
    now = clock.now()
    elapsed = min(100 * (now - pilot.since) // pilot.terms.period, 100)
    return context | pilot_progress(pilot)._asdict() | {"elapsed": elapsed, "now": now}


def ended_pilot_needs(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    pilots = list_pilots(viewer.roster, viewer.actor)
    return {pilot.end.seq: {"pilot": pilot} for pilot in pilots if pilot.end}
