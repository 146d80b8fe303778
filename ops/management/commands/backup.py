from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from channels_core import clock
from channels_core.management.base import ServerCommand
from ops.backups.backup import take_backup
from ops.backups.terminal import describe_heads, interruptible


class Command(ServerCommand):
    help = "Write every team, and the data folder's files, to one file. Safe beside a server."
    migrates = False  # the backup before an upgrade must not begin that upgrade

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", help="a new file, or a folder/ for a dated one")

    def handle(self, *args: Any, **options: Any) -> None:
        path = Path(options["path"])
        try:
            if options["path"].endswith("/"):
                path.mkdir(mode=0o700, exist_ok=True)
            if path.is_dir():
                path /= f"fivewire-{clock.as_datetime(clock.now()):%Y%m%dT%H%M%SZ}.zip"
            with interruptible():
                manifest = take_backup(path)
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
        self.stdout.write(f"Wrote {path}, which holds secrets.\n{describe_heads(manifest)}")
