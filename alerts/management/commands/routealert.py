import json
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from alerts.formats.registry import MAX_BYTES
from alerts.schemas import UploadQuery
from alerts.selectors import dry_run
from channels_core.management.base import ServerCommand, read_file
from channels_core.teams.roster import current_roster, find_team, server_actor
from channels_core.teams.team_file import read_team
from channels_core.validation import parse

_EXIT_UNEXPECTED = 3
_EXPECTATIONS = {
    "operator": ["now", "digest", "never"],
    "agent": ["now", "queue", "never"],
    "owner": None,
}


class Command(ServerCommand):
    help = (
        "Show how an alert or a report would be routed, and store nothing. "
        f"Exits with {_EXIT_UNEXPECTED} if an --expect option is not met."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("team")
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--type", help="of one alert, such as build.failed")
        what.add_argument("--report", type=Path, help="a file of any known format; - reads stdin")
        parser.add_argument("--title", default="A dry run")
        parser.add_argument("--severity")
        parser.add_argument("--label", action="append", default=[], metavar="NAME=VALUE")
        for name in ("sender", *UploadQuery.model_fields):
            parser.add_argument(f"--{name}", default="")
        parser.add_argument("--rules", type=Path, help="a team file whose rules to try instead")
        for name, choices in _EXPECTATIONS.items():
            parser.add_argument(f"--expect-{name}", choices=choices)
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        team, rules = find_team(options["team"]), options["rules"]
        outcomes = dry_run(
            current_roster(team.pk),
            server_actor(team.pk),
            _body(options),
            parse(UploadQuery, {name: options[name] for name in UploadQuery.model_fields}),
            sender=options["sender"],
            draft=(read_team(read_file(rules, MAX_BYTES)).alerts or {}) if rules else None,
        )
        lines = [
            f"{found.type} ({found.count:,}). {found.reason}"
            + (f" Held for now: {found.held_by}." if found.held_by else "")
            for found in outcomes
        ]
        text = json.dumps(list(map(vars, outcomes))) if options["json"] else "\n".join(lines)
        self.stdout.write(text or "Nothing in it is firing.")
        for name in _EXPECTATIONS:
            wanted, got = options[f"expect_{name}"], sorted({vars(o)[name] for o in outcomes})
            if wanted is not None and got != [wanted]:
                problem = f"Expected {name} to be {wanted}, not {' and '.join(got) or 'nothing'}."
                raise CommandError(problem, returncode=_EXIT_UNEXPECTED)


def _body(options: dict[str, Any]) -> bytes:
    if options["report"]:
        if options["severity"] or options["label"]:
            raise CommandError("--severity and --label go with --type, not with --report.")
        return read_file(options["report"], MAX_BYTES)
    if not all("=" in label for label in options["label"]):
        raise CommandError("Write each label as --label NAME=VALUE.")
    labels = dict(label.split("=", 1) for label in options["label"])
    alert = {name: options[name] for name in ("type", "title", "severity")}
    return json.dumps(alert | {"labels": labels}).encode()
