from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from audit.export_format import verify_export
from channels_core.errors import Rejected
from channels_core.management.base import PlainCommand


class Command(PlainCommand):
    help = "Check an exported log, with no database. Exits with 0 if it is whole."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--head", type=str.lower, help="a head hash that you noted or were sent"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with options["file"].open(encoding="utf-8-sig") as lines:
                entries, head, fault, caveat = verify_export(lines, options["head"])
        except (OSError, UnicodeDecodeError, Rejected) as error:
            raise CommandError(f"Cannot read {options['file']}: {error}") from None
        if fault:
            raise CommandError(f"The export is broken: {fault}.")
        self.stdout.write(f"The export is whole: {entries:,} entries, head {head}")
        if caveat:
            self.stdout.write(caveat)
