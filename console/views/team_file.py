"""The whole team as YAML."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from channels_core.teams.spec import TeamSpec
from channels_core.teams.team_file import read_team, write_team
from channels_core.validation import parse
from channels_core.vocabulary import Role
from web.auth import TeamRequest, team_view
from web.forms.base import TeamFileForm
from web.forms.team_spec import Data, SpecForm
from web.settings_pages import is_admin, render_tab, save_or_render, settings_view

# Other sections may hold secrets, such as the address of a webhook.
_OPEN_TO_ALL = {"team", "about", "mode", "members", "rules", "limits"}


class FileForm(SpecForm, TeamFileForm):
    def __init__(self, request: TeamRequest) -> None:
        super().__init__(request)
        self.initial["text"] = write_team(self.spec)

    def clean(self) -> None:
        if not self.errors:
            with self.catch_rejections():  # here, since parsing is too slow for the log's lock
                self.replacement = read_team(self.source())
                if self.files:  # a browser does not send the upload again if the form comes back
                    self.data = {**self.request.POST.dict(), "text": write_team(self.replacement)}

    def part(self, data: Data) -> object:
        return data

    def change(self, data: Data) -> None:
        data.clear()
        data.update(self.replacement.as_data())


@settings_view
def edit_file(request: TeamRequest) -> HttpResponse:
    if not is_admin(request):
        data = request.roster.spec.as_data()
        shown = parse(TeamSpec, {key: data[key] for key in data if key in _OPEN_TO_ALL})
        return render_tab(request, "settings_file", "file", text=write_team(shown))
    return save_or_render(FileForm(request), "settings_file", "file")


@team_view(Role.ADMIN)
@require_safe
def export_file(request: TeamRequest) -> HttpResponse:
    spec = request.roster.spec
    response = HttpResponse(write_team(spec), "application/yaml; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{spec.team}.yaml") or ""
    return response
