from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.services.passwords import MIN_LENGTH, check_strength
from channels_core.errors import Invalid
from channels_core.teams.spec import Name, TeamSpec, fold_name
from channels_core.teams.team_file import read_team
from channels_core.text import join_names
from channels_core.validation import Strict, parse
from channels_core.vocabulary import Role
from web.forms.base import Form, TeamFileForm, Translatable, name_field


def _password_field(label: Translatable, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, max_length=1000, strip=False, widget=widget, **options)


class SignInForm(Form):
    name = name_field(_("Name"), "username", focus=True)
    password = _password_field(_("Password"), "current-password")
    team = name_field(_("Team"), required=False, help_text=_("Needed only if you are in several."))


class ConfirmForm(Form):
    """Before a change to how someone signs in: a browser left open must not be enough."""

    current = _password_field(
        _("Current password"),
        "current-password",
        help_text=_("Forgot it? Sign in with a new one-time link and come back here."),
    )

    def __init__(self, *args: Any, ask_current: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        if not ask_current:
            del self.fields["current"]


class PasswordForm(ConfirmForm):
    new = _password_field(
        _("New password"),
        "new-password",
        validators=[check_strength],
        help_text=format_lazy(
            _("At least {count} characters, and not a common one."), count=MIN_LENGTH
        ),
    )
    again = _password_field(_("Confirm new password"), "new-password")

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("new"):
            raise forms.ValidationError(gettext("The passwords do not match."))


class _Names(Strict):
    team: Name
    you: Name


class NewTeamForm(Form):
    team = name_field(
        _("Team name"),
        focus=True,
        help_text=_("For example, shop or research. It cannot be changed later."),
    )
    you = name_field(
        _("Your name"), help_text=_("Agents see it on everything you send. You will be the admin.")
    )

    def team_and_admin(self) -> tuple[TeamSpec, str]:
        names = parse(_Names, self.cleaned_data)
        members = {names.you: {"type": "human", "role": "admin"}}
        return parse(TeamSpec, {"team": names.team, "members": members}), names.you


class NewTeamFileForm(TeamFileForm):
    admin = name_field(
        _("Your name in the file"),
        required=False,
        help_text=_("Needed only if the file has several admins."),
    )

    def team_and_admin(self) -> tuple[TeamSpec, str]:
        spec = read_team(self.source())
        admins = [name for name, member in spec.members.items() if member.role is Role.ADMIN]
        if not admins:
            missing = gettext("The file needs a member for you, with %(example)s.")
            raise Invalid(missing % {"example": "{type: human, role: admin}"})
        wanted = fold_name(self.cleaned_data["admin"])
        matching = [name for name in admins if wanted in ("", fold_name(name))]
        if len(matching) != 1:
            which = gettext("Say which of the file's admins you are: %(names)s.")
            raise Invalid("admin: " + which % {"names": join_names(admins)})
        return spec, matching[0]
