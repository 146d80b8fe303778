from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from channels_core import clock
from channels_core.management.base import ServerCommand
from ops.backups.restore import restore_backup
from ops.backups.terminal import describe_heads, interruptible


class Command(ServerCommand):
    help = "Load a backup into an empty database of either kind, and verify every log."
    migrates = False  # it does so itself, from the backup's release

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument(
            "--allow-broken-log", action="store_true", help="keep a log that does not verify"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["path"]
        try:
            with interruptible():
                manifest, warnings = restore_backup(
                    path, allow_broken_log=options["allow_broken_log"]
                )
        except OSError as error:
            raise CommandError(f"Cannot use {error.filename or path}: {error.strerror}.") from None
        taken = f"{clock.as_datetime(manifest.taken_at):%Y-%m-%d %H:%M:%S} UTC"
        self.stdout.write(f"Restored the backup of {taken}.\n{describe_heads(manifest)}")
        self.stdout.write("Before you serve it, redo any later revocation, redaction or pause.")
        for warning in warnings:
            self.stderr.write(warning)
