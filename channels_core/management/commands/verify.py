from typing import Any

from django.core.management import CommandError, CommandParser

from channels_core.log.verification import verify_log
from channels_core.management.base import ServerCommand
from channels_core.teams.roster import find_team


class Command(ServerCommand):
    help = "Check a team's hash chain. Exits with 0 if it is whole."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("team")
        parser.add_argument(
            "--head", type=str.lower, help="a head hash noted earlier, which must still be there"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        team = find_team(options["team"])
        entries, head, fault, caveat = verify_log(team, options["head"])
        if fault:
            raise CommandError(f"The log of {team.name} is broken: {fault}.")
        self.stdout.write(f"The log of {team.name} is whole: {entries:,} entries, head {head}")
        if caveat:
            self.stdout.write(caveat)
