import sys
from typing import Any

from django.core.management import CommandParser

from audit.export_format import MEDIA_TYPES
from audit.selectors.log import export_log
from channels_core.management.base import ServerCommand
from channels_core.teams.roster import current_roster, find_team, server_actor


class Command(ServerCommand):
    help = "Print a team's whole log."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("team")
        parser.add_argument("--format", choices=list(MEDIA_TYPES), default="jsonl")

    def handle(self, *args: Any, **options: Any) -> None:
        team = find_team(options["team"])
        chunks = export_log(current_roster(team.pk), server_actor(team.pk), options["format"])
        sys.stdout.buffer.writelines(chunks)
