from typing import Any

from django.core.management import CommandParser

from channels_core.log.transaction import write_as
from channels_core.management.base import ServerCommand
from channels_core.teams.roster import find_team, server_actor
from channels_core.tokens import issue_token


class Command(ServerCommand):
    help = "Print a new bearer token for a member. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("team")
        parser.add_argument("member")
        parser.add_argument("--label", default="", help="a note to tell this token from others")

    def handle(self, *args: Any, **options: Any) -> None:
        team = find_team(options["team"])
        secret = write_as(server_actor(team.pk), issue_token, options["member"], options["label"])
        self.stdout.write(secret)
