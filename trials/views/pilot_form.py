from django import forms
from django.utils.translation import gettext_lazy as _

from channels_core.i18n import translated
from channels_core.validation import parse, write_duration
from channels_core.vocabulary import Mode, Role
from screening import selectors as screening_selectors
from screening.vocabulary import ScreeningState
from trials.pilots.measures import MEASURES, Measure
from trials.schemas.pilots import DEFAULT_NAME, DEFAULT_PERIOD, NewPilot, Pilot, default_rounds
from web.auth import TeamRequest
from web.forms.base import VERBATIM, Form, name_field, posted


class PilotForm(Form):
    name = name_field(_("Name"), help_text=_("A name used before is a new registration of it."))
    period = forms.CharField(
        label=_("Period"),
        widget=forms.TextInput(VERBATIM),
        help_text=_("From now. Such as 14d, 8h or 30m."),
    )
    rounds = forms.IntegerField(
        label=_("Rounds"),
        required=False,
        widget=forms.NumberInput({"placeholder": _("Automatic")}),
        help_text=_("Stretches that each need traffic."),
    )
    observe = forms.BooleanField(required=False)
    wording = forms.BooleanField(required=False)

    def __init__(self, request: TeamRequest, earlier: Pilot | None) -> None:
        self.earlier, self.screening = earlier, screening_selectors.status()
        self.is_admin = request.member_spec.role is Role.ADMIN
        self.usual_mode = request.roster.spec.mode.value
        if earlier and earlier.end is None and self.usual_mode == earlier.terms.mode:
            self.usual_mode = earlier.terms.mode_before
        super().__init__(
            posted(request), initial=self._copy_of(earlier) if earlier else self._defaults()
        )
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
