"""Quiet hours: whether they apply now, and the form that sets them."""

from functools import cache
from zoneinfo import available_timezones

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from alerts.routing.config import QuietHours, is_quiet, quiet_until
from alerts.selectors.policy import get_policy
from channels_core import clock
from channels_core.validation import parse
from web.auth import TeamRequest
from web.forms.base import VERBATIM
from web.forms.team_spec import Data, SpecForm
from web.live.regions import Context, Viewer
from web.settings_pages import is_admin, settings_view


def quiet_hours_status(viewer: Viewer, argument: str) -> Context:
    hours, now = get_policy(viewer.roster).section.quiet_hours, clock.now()
    if hours is None:
        return {}
    if is_quiet(hours, now):
        return {"hours": hours, "ends_at": quiet_until(hours, now)}
    waking = hours.model_copy(update={"start": hours.end, "end": hours.start})
    return {"hours": hours, "starts_at": quiet_until(waking, now)}


class QuietHoursForm(SpecForm):
    start = forms.CharField(
        label=_("Start"), initial="22:00", widget=forms.TextInput({"type": "time"})
    )
    end = forms.CharField(label=_("End"), initial="07:00", widget=forms.TextInput({"type": "time"}))
    timezone = forms.CharField(
        label=_("Time zone"), widget=forms.TextInput(VERBATIM | {"list": "zones"})
    )

    def __init__(self, request: TeamRequest) -> None:
        super().__init__(request)
        self.hours = get_policy(request.roster).section.quiet_hours
        self.initial |= dict(self.hours or {})
        if "off" in self.data:
            for name in QuietHours.model_fields:
                self.fields[name].required = False

    def part(self, data: Data) -> object:
        return data.get("alerts", {}).get("quiet_hours")

    def change(self, data: Data) -> None:
        section = data.setdefault("alerts", {})
        if "off" in self.data:
            section.pop("quiet_hours", None)
        else:
            given = {name: self.cleaned_data[name] for name in QuietHours.model_fields}
            section["quiet_hours"] = dict(parse(QuietHours, given))
        if not section:
            del data["alerts"]


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


@settings_view
def edit_quiet_hours(request: TeamRequest) -> HttpResponse:
    form = QuietHoursForm(request)
    context = {"form": form, "may_edit": is_admin(request), "zones": _zones()}
    return form.save("quiet_hours") or render(
        request, "alerts/quiet_hours.html", context, status=form.status
    )
