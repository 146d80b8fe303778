"""The form for a new silence."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from alerts.schemas import NewSilence
from alerts.services.actions import add_silence
from alerts.views.rules import parse_labels
from channels_core.errors import Invalid
from channels_core.log.transaction import write_as
from channels_core.validation import parse
from channels_core.vocabulary import Role
from web.auth import TeamRequest, team_view
from web.forms.base import VERBATIM, Form, Translatable, posted, require_form_methods


def _pattern(label: Translatable, hint: Translatable = "") -> forms.CharField:
    widget = forms.TextInput(VERBATIM | {"placeholder": _("any")})
    return forms.CharField(label=label, required=False, widget=widget, help_text=hint)


class SilenceForm(Form):
    type = _pattern(_("Type"), _("* and ? are wildcards, as in lint.*"))
    source = _pattern(_("Source"))
    branch = _pattern(_("Branch"))
    path = _pattern(_("Path"))
    labels = _pattern(_("Labels"), _("Such as region=eu, rule=E501"))
    duration = forms.CharField(
        label=_("Duration"), initial="1h", help_text=_("Such as 30m, 2h or 1d")
    )
    comment = forms.CharField(label=_("Reason (optional)"), required=False, max_length=500)

    def silence(self) -> NewSilence:
        given = dict(self.cleaned_data)
        terms = {name: given.pop(name) for name in ("duration", "comment")}
        given["labels"] = parse_labels(given["labels"])
        match = {name: value for name, value in given.items() if value}
        if not match:
            cause = _("Enter what to silence. * silences everything.")
            raise Invalid(f"type: {cause}")
        return parse(NewSilence, terms | {"match": match})

    def field_at(self, place: str) -> str | None:
        return super().field_at(place.removeprefix("match.").partition(".")[0])


@team_view(Role.OPERATOR)
@require_form_methods
def new_silence(request: TeamRequest) -> HttpResponse:
    form = SilenceForm(posted(request), initial=request.GET.dict())
    if form.is_valid():
        with form.catch_rejections():
            silence = form.silence()
            write_as(request.actor, add_silence, silence)
            messages.success(request, _("Silenced for %(duration)s.") % form.cleaned_data)
            return redirect("alerts", request.roster.name)
    return render(request, "alerts/silence.html", {"form": form}, status=form.status)
