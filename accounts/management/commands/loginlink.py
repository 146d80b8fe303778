from typing import Any

from django.core.management import CommandParser

from accounts.services.links import issue_link
from channels_core.log.transaction import write_as
from channels_core.management.base import ServerCommand
from channels_core.teams.roster import find_team, server_actor


class Command(ServerCommand):
    help = "Print a one-time sign-in URL for a human member."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("team")
        parser.add_argument("member")

    def handle(self, *args: Any, **options: Any) -> None:
        team = find_team(options["team"])
        url = write_as(server_actor(team.pk), issue_link, options["member"])
        self.stdout.write(url)
