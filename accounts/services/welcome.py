"""What a starting server prints about signing in."""

import sys
from collections.abc import Collection
from pathlib import Path

from accounts.selectors import any_team_exists
from accounts.services.links import issue_link, issue_setup_link
from channels_core.log.transaction import write_as
from channels_core.teams.roster import find_team, server_actor
from web.base_url import base_url


def welcome_lines(sample_teams: Collection[str] = ()) -> list[str]:
    """`sample_teams` are those that the user did not make, such as the demo's."""
    lines = []
    if not any_team_exists(besides=sample_teams):
        lines += ["Create your first team with this one-time link:", f"  {issue_setup_link()}"]
    if any_team_exists():
        lines += [
            f"Sign in at {base_url()}/ with your password, or get a one-time link from:",
            f"  {command_name()} loginlink TEAM MEMBER",
        ]
    return lines


def sign_in_url(team: str, member: str) -> str:
    """A link to print at start-up. It replaces the one that the last start printed."""
    team_id = find_team(team).pk
    return write_as(server_actor(team_id), issue_link, member, at_start=True)


def command_name() -> str:
    from_checkout = Path(sys.argv[0]).name == "manage.py"
    return ".venv/bin/python manage.py" if from_checkout else "fivewire-server"
