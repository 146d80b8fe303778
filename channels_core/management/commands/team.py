from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from channels_core.management.base import ServerCommand, read_file
from channels_core.team_changes import apply_team
from channels_core.teams.roster import current_roster, find_team
from channels_core.teams.team_file import MAX_BYTES, read_team, write_team


class Command(ServerCommand):
    help = "Create or update a team from a YAML file, or print one."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("apply", help="create or update a team").add_argument("file", type=Path)
        actions.add_parser("export", help="print a team's file").add_argument("team")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "export":
            self.stdout.write(write_team(current_roster(find_team(options["team"]).pk).spec))
            return
        team, changes = apply_team(read_team(read_file(options["file"], MAX_BYTES)))
        self.stdout.write(f"{team.name}: {', '.join(changes) or 'no change'}")
