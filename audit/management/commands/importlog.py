import json
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from audit.services.imports import import_team
from audit.transcripts.files import read_path
from audit.transcripts.formats.detection import read_transcript
from audit.transcripts.plan import TeamOverrides, plan_import
from channels_core.management.base import ServerCommand, read_file
from channels_core.teams.team_file import MAX_BYTES, read_team, write_team


class Command(ServerCommand):
    help = "Import a transcript as a new, read-only team."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="a file, a team folder, or a zip of one")
        parser.add_argument("--team", required=True, help="the new team's name")
        parser.add_argument("--admin", default="admin", help="the person who may sign in to it")
        parser.add_argument("--team-file", type=Path, help="corrects the inferred graph")
        output = parser.add_mutually_exclusive_group()
        output.add_argument("--json", action="store_true", help="print the result as JSON")
        output.add_argument(
            "--preview", action="store_true", help="print the team file and import nothing"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path, team, admin = options["path"], options["team"], options["admin"]
        transcript = read_transcript(read_path(path))
        overrides = None
        if options["team_file"]:
            spec = read_team(read_file(options["team_file"], MAX_BYTES))
            overrides = TeamOverrides.from_spec(spec)
        plan = plan_import(transcript, team, admin, overrides)
        if options["preview"]:
            self.stdout.write(write_team(plan.spec))
            return
        import_team(plan, path.resolve().name)
        result = {
            "format": transcript.format,
            "entries": transcript.entries,
            "speakers": transcript.speakers,
            "messages": len(plan.messages),
            "violations": sum(bool(decision.violation) for _, decision in plan.messages),
            "delegations": plan.delegations,
            "renamed": plan.renamed,
            "admin": admin,
        }
        if options["json"]:
            self.stdout.write(json.dumps(result))
            return
        self.stdout.write(
            f"{team}: imported {transcript.entries} entries of {transcript.format}, with "
            f"{result['messages']} messages and {result['violations']} violations.\n"
            f"To open it: fivewire-server loginlink {team} {admin}"
        )
