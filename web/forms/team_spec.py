"""A form over one part of a team's spec. It leaves every other part as it finds it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from channels_core.errors import Conflict
from channels_core.i18n import translated
from channels_core.log.transaction import Log, open_log
from channels_core.team_changes import check_unchanged, edit_team, fingerprint
from channels_core.teams.spec import TeamSpec
from channels_core.text import join_names
from channels_core.validation import parse
from web.auth import TeamRequest
from web.forms.base import Form, posted
from web.registry import Pilot, pages

Data = dict[str, Any]


class SpecForm(Form):
    opened = forms.CharField(widget=forms.HiddenInput, required=False)
    stale = False
    spoiled_pilot: Pilot | None = None  # one that saving would cost its verdict

    def __init__(self, request: TeamRequest) -> None:
        super().__init__(posted(request), request.FILES or None)
        self.request, self.spec = request, request.roster.spec
        self.initial["opened"] = fingerprint(self.part(self.spec.as_data()))

    def part(self, data: Data) -> object:
        """What this form would overwrite. If someone else changes it first, saving is refused."""
        raise NotImplementedError

    def change(self, data: Data) -> None:
        raise NotImplementedError

    def save(self, then: str) -> HttpResponse | None:
        """Returns a redirect to the tab `then`, or None if the form is to be shown."""
        if "replay" in self.data:
            return self._replay()
        if self.is_valid():
            with self.catch_rejections():
                self._check_pilot()
                with open_log(self.request.actor.team_id) as log:
                    changes = self.commit(log)
                listed = translated(join_names(map(translated, changes), 5))
                saved = _("Saved: %(changes)s.") % {"changes": listed}
                messages.success(self.request, saved if changes else _("No changes."))
                return redirect(then, self.spec.team)
        return None

    def commit(self, log: Log) -> list[str]:
        return edit_team(log, self.request.actor, self._change_unless_stale)

    def _check_pilot(self) -> None:
        """A pilot cannot get its verdict back, so an edit that withholds it is confirmed first."""
        pilot = pages().pilot_spoiled_by(self.request.roster, self._proposed)
        if pilot and self.data.get("despite_pilot") != str(pilot.id):
            self.spoiled_pilot = pilot
            raise Conflict(
                _("Nothing is saved yet. This edit would withhold the running pilot's verdict.")
            )

    def _proposed(self) -> TeamSpec:
        data = self.spec.as_data()
        self._change_unless_stale(data)
        return parse(TeamSpec, data)

    def _replay(self) -> HttpResponse:
        """What saving would have meant for past traffic, as a fragment beside the form."""
        context: Data = {"form": self, "team": self.spec.team}
        if self.is_valid():
            with self.catch_rejections():
                context |= pages().replay_edit(
                    self.request.roster, self.request.actor, self._proposed()
                )
        return render(self.request, "violations/replay.html", context, status=self.status)

    def _change_unless_stale(self, data: Data) -> None:
        try:
            check_unchanged(self.part(data), self.cleaned_data["opened"])
        except Conflict:
            self.stale = True
            raise
        self.change(data)
