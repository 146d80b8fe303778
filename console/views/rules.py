"""The team's mode, its authority table and its limits."""

import json
from functools import cache
from typing import NamedTuple

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from channels_core.errors import Invalid
from channels_core.teams.spec import Limits, TeamSpec
from channels_core.teams.team_file import read_yaml
from channels_core.validation import parse
from channels_core.vocabulary import DEFAULT_KINDS, Kind, Route
from web.auth import TeamRequest
from web.forms.base import choices
from web.forms.team_spec import Data, SpecForm
from web.labels import ROUTE_ENDS
from web.settings_pages import save_or_render, settings_view

_LIMITS = {  # each one's label and meaning
    "messages_per_minute": (
        _("Messages per minute"),
        _("Per agent. Humans are never throttled with agents."),
    ),
    "overdue_after": (
        _("Overdue after"),
        _("You are warned when a human's message waits this long, such as 90s or 5m."),
    ),
    "redeliver_after": (
        _("Redeliver after"),
        _("A message that was read but not acknowledged is delivered again."),
    ),
    "delivery_attempts": (
        _("Delivery attempts"),
        _("After this many, an agent's or system's message becomes a dead letter."),
    ),
    "lost_after": (_("Lost after"), _("An agent that is silent for this long is shown as lost.")),
}


class Cell(NamedTuple):
    route: Route
    allowed: bool
    default: bool
    fixed: bool


@cache
def _is_fixed(route: Route, kind: Kind) -> bool:
    """Asks the spec's own checks, so the grid cannot drift from them."""
    rule = {"deny" if kind in DEFAULT_KINDS[route] else "allow": [kind]}
    try:
        parse(TeamSpec, {"team": "t", "members": {"m": {"type": "human"}}, "rules": {route: rule}})
    except Invalid:
        return True
    return False


class RulesForm(SpecForm):
    mode = forms.ChoiceField(
        label=_("Mode"),
        widget=forms.RadioSelect({"class": "options"}),
        choices=[
            ("enforce", _("Enforce: a message that breaks a rule is recorded and not delivered")),
            ("observe", _("Observe: between related agents it is delivered without authority")),
        ],
        help_text=_(
            "Forged identities, forged corrections and skipped levels are refused in both."
        ),
    )

    def __init__(self, request: TeamRequest) -> None:
        super().__init__(request)
        self.initial["mode"] = self.spec.mode
        for route in Route:
            self.fields[route] = forms.MultipleChoiceField(choices=choices(Kind), required=False)
            self.initial[route] = list(self.spec.kinds(route))

    def grid(self) -> dict[Kind, list[Cell]]:
        return {kind: [self._cell(route, kind) for route in Route] for kind in Kind}

    def _cell(self, route: Route, kind: Kind) -> Cell:
        default, fixed = kind in DEFAULT_KINDS[route], _is_fixed(route, kind)
        return Cell(route, default if fixed else kind in self[route].value(), default, fixed)

    def part(self, data: Data) -> object:
        return [data["mode"], data.get("rules")]

    def change(self, data: Data) -> None:
        data["mode"], data["rules"] = self.cleaned_data["mode"], {}
        for route in Route:
            ticked, usual = self.cleaned_data[route], DEFAULT_KINDS[route]
            allow = [kind for kind in ticked if kind not in usual]
            deny = [k for k in Kind if k in usual and k not in ticked and not _is_fixed(route, k)]
            if allow or deny:
                data["rules"][route] = {"allow": allow, "deny": deny}

    def field_at(self, place: str) -> None:
        return None  # the grid has no room for errors


class LimitsForm(SpecForm):
    """One field for each field of `Limits`, typed as in the team file."""

    def __init__(self, request: TeamRequest) -> None:
        super().__init__(request)
        defaults = Limits().model_dump(mode="json")
        given = self.spec.limits.model_dump(mode="json", exclude_defaults=True)
        self.initial |= {name: _as_typed(value) for name, value in given.items()}
        for name, field in Limits.model_fields.items():
            label, meaning = _LIMITS.get(name, (None, field.description or ""))
            usual = gettext("%(value)s (default)") % {"value": _as_typed(defaults[name])}
            self.fields[name] = forms.CharField(
                label=label,
                required=False,
                help_text=meaning,
                widget=forms.TextInput({"placeholder": usual}),
            )

    def part(self, data: Data) -> object:
        return data.get("limits")

    def change(self, data: Data) -> None:
        data["limits"] = {}
        for name in filter(self.cleaned_data.get, Limits.model_fields):
            try:
                data["limits"][name] = read_yaml(self.cleaned_data[name])
            except Invalid as error:
                raise Invalid(f"{name}: {error.shown}") from None

    def field_at(self, place: str) -> str | None:
        return super().field_at(place.removeprefix("limits."))


def _as_typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@settings_view
def edit_rules(request: TeamRequest) -> HttpResponse:
    return save_or_render(RulesForm(request), "settings_rules", "rules", routes=ROUTE_ENDS)


@settings_view
def edit_limits(request: TeamRequest) -> HttpResponse:
    return save_or_render(LimitsForm(request), "settings_limits", "limits")
