from typing import Any

from django import forms

from channels_core.errors import Invalid
from channels_core.teams.spec import Name, TeamSpec, fold
from channels_core.teams.teamfile import read_team
from channels_core.text import listing
from channels_core.validation import Strict, parse
from channels_core.vocabulary import Role
from console.accounts.base_form import Form, TeamFileForm, name_field
from console.accounts.passwords import MIN_LENGTH, check_strength


def _password_field(label: str, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, max_length=1000, strip=False, widget=widget, **options)


class SignInForm(Form):
    name = name_field("Name", "username", focus=True)
    password = _password_field("Password", "current-password")
    team = name_field("Team", required=False, help_text="Needed only if you are in several.")


class ConfirmForm(Form):
    """Before a change to how someone signs in: a browser left open must not be enough."""

    current = _password_field(
        "Current password",
        "current-password",
        help_text="Forgotten it? Sign in with a new one-time link and come back here.",
    )

    def __init__(self, *args: Any, ask_current: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        if not ask_current:
            del self.fields["current"]


class PasswordForm(ConfirmForm):
    new = _password_field(
        "New password",
        "new-password",
        validators=[check_strength],
        help_text=f"At least {MIN_LENGTH} characters, and not a common one.",
    )
    again = _password_field("New password again", "new-password")

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("new"):
            raise forms.ValidationError("The two passwords differ.")


class _Names(Strict):
    team: Name
    you: Name


class NewTeamForm(Form):
    team = name_field(
        "Team name", focus=True, help_text="Such as shop or research. It cannot change later."
    )
    you = name_field("Your name", help_text="Agents see it on all you send. You will be the admin.")

    def team_and_admin(self) -> tuple[TeamSpec, str]:
        names = parse(_Names, self.cleaned_data)
        members = {names.you: {"type": "human", "role": "admin"}}
        return parse(TeamSpec, {"team": names.team, "members": members}), names.you


class NewTeamFileForm(TeamFileForm):
    admin = name_field(
        "Your name in it", required=False, help_text="Needed only if the file has several admins."
    )

    def team_and_admin(self) -> tuple[TeamSpec, str]:
        spec = read_team(self.source())
        admins = [name for name, member in spec.members.items() if member.role is Role.ADMIN]
        if not admins:
            raise Invalid("The file needs a member for you, with {type: human, role: admin}.")
        wanted = fold(self.cleaned_data["admin"])
        matching = [name for name in admins if wanted in ("", fold(name))]
        if len(matching) != 1:
            raise Invalid(f"admin: Say which of the file's admins you are: {listing(admins)}.")
        return spec, matching[0]
