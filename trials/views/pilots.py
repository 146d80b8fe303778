"""The pages of pilots, and their live regions."""

from collections.abc import Collection

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _
from pydantic import Field

from channels_core import clock
from channels_core.i18n import translated
from channels_core.log.transaction import write_as
from channels_core.validation import Strict, parse, write_duration
from channels_core.vocabulary import Mode, Role
from screening import selectors as screening
from screening.vocabulary import ScreeningState
from trials.pilots.measures import MEASURES, Measure
from trials.reports.files import FORMATS
from trials.reports.retrospective import fresh_retrospective, pilot_context, retrospective_context
from trials.schemas.pilots import DEFAULT_NAME, DEFAULT_PERIOD, NewPilot, Pilot, default_rounds
from trials.selectors.pilot_results import pilot_progress
from trials.selectors.pilots import find_pilot, list_pilots
from trials.services import pilots as services
from trials.views.judge_report import wants_partial
from web.actions import service_action
from web.auth import TeamRequest, team_view
from web.forms.base import VERBATIM, Form, name_field, posted, require_form_methods
from web.live.regions import Context, Viewer
from web.pages import page, read_only_page, with_error_pages


class PilotForm(Form):
    name = name_field(_("Name"), help_text=_("Reusing a name registers that pilot again."))
    period = forms.CharField(
        label=_("Period"),
        widget=forms.TextInput(VERBATIM),
        help_text=_("From now. Such as 14d, 8h or 30m."),
    )
    rounds = forms.IntegerField(
        label=_("Rounds"),
        required=False,
        widget=forms.NumberInput({"placeholder": _("Automatic")}),
        help_text=_("Parts of the period. Each needs traffic."),
    )
    observe = forms.BooleanField(required=False)
    wording = forms.BooleanField(required=False)

    def __init__(self, request: TeamRequest, earlier: Pilot | None) -> None:
        self.earlier, self.screening = earlier, screening.status()
        self.is_admin = request.member_spec.role is Role.ADMIN
        self.usual_mode = request.roster.spec.mode.value
        if earlier and earlier.end is None and self.usual_mode == earlier.terms.mode:
            self.usual_mode = earlier.terms.mode_before
        initial = self._copy_of(earlier) if earlier else self._defaults()
        super().__init__(posted(request), initial=initial)
        for name, measure in MEASURES.items():
            self.fields[name] = forms.FloatField(label=translated(measure.title), required=False)

    def _defaults(self) -> dict[str, object]:
        return {name: measure.default for name, measure in MEASURES.items()} | {
            "name": DEFAULT_NAME,
            "period": DEFAULT_PERIOD,
            "observe": self.is_admin,
            "wording": self.screening.state is not ScreeningState.OFF,
        }

    def _copy_of(self, pilot: Pilot) -> dict[str, object]:
        limits = {
            name: f"{getattr(threshold, MEASURES[name].bound):.12g}"
            for name, threshold in pilot.registration.criteria.items()
        }
        was_automatic = pilot.terms.rounds == default_rounds(pilot.terms.period)
        return limits | {
            "rounds": None if was_automatic else pilot.terms.rounds,
            "name": pilot.name,
            "period": write_duration(pilot.terms.period),
            "observe": self.is_admin and pilot.terms.mode == Mode.OBSERVE,
            "wording": pilot.terms.wording,
        }

    @property
    def criteria(self) -> list[tuple[forms.BoundField, Measure]]:
        return [(self[name], measure) for name, measure in MEASURES.items()]

    def new_pilot(self) -> NewPilot:
        given = dict(self.cleaned_data)
        limits = {name: limit for name in MEASURES if (limit := given.pop(name)) is not None}
        given["mode"] = Mode.OBSERVE if given.pop("observe") else None
        replace = self.earlier is not None and self.earlier.end is None
        return parse(NewPilot, given | {"criteria": limits, "replace": replace})

    def field_at(self, place: str) -> str | None:
        return super().field_at(place.removeprefix("criteria."))


class _PilotQuery(Strict):
    pilot: int | None = Field(None, ge=1, lt=2**62)


@page("pilots/list_page.html")
def list_page(request: TeamRequest) -> Context:
    return {}


@team_view(Role.OPERATOR)
@require_form_methods
@with_error_pages
def start_page(request: TeamRequest) -> HttpResponse:
    like = parse(_PilotQuery, request.GET.dict()).pilot
    form = PilotForm(request, find_pilot(request.roster, request.actor, like) if like else None)
    if form.is_valid():
        with form.catch_rejections():
            pilot = write_as(request.actor, services.start_pilot, form.new_pilot())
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
    check = services.latest_check(pilot, partial=wants_partial(request))
    if not check.latest:
        return {"pilot": pilot, "check": check}
    context = retrospective_context(check.latest, request.roster, pilot, check.is_final)
    return context | {"check": check}


@page("pilots/retrospective_page.html")
def retrospective_page(request: TeamRequest, pilot_id: int) -> Context:
    return _report(request, pilot_id)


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


stop_action = service_action(services.stop_pilot)


def _find(viewer: Viewer, argument: str) -> Pilot:
    return find_pilot(viewer.roster, viewer.actor, parse(_PilotQuery, {"pilot": argument}).pilot)


def list_region(viewer: Viewer, argument: str) -> Context:
    return {"pilots": [pilot_context(pilot) for pilot in list_pilots(viewer.roster, viewer.actor)]}


def header_region(viewer: Viewer, argument: str) -> Context:
    return {"pilot": _find(viewer, argument)}


def progress_region(viewer: Viewer, argument: str) -> Context:
    pilot = _find(viewer, argument)
    context = pilot_context(pilot)
    if pilot.end:
        return context
    if context["counts_flags"]:
        context["screening"] = screening.status()
        context["backlog"] = screening.backlog(viewer.team_id)
    now = clock.now()
    elapsed = min(100 * (now - pilot.since) // pilot.terms.period, 100)
    return context | pilot_progress(pilot)._asdict() | {"elapsed": elapsed, "now": now}


def ended_pilot_needs(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    pilots = list_pilots(viewer.roster, viewer.actor)
    return {pilot.end.seq: {"pilot": pilot} for pilot in pilots if pilot.end}
