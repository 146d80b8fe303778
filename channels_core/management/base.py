import sys
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from channels_core.database import migrate_if_needed
from channels_core.errors import Rejected


class PlainCommand(BaseCommand):
    """Its help lists its own options, without those that Django adds."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }


class ServerCommand(PlainCommand):
    """A command that works in an empty data folder and fails with a cause, not a traceback."""

    migrates = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.migrates:
                migrate_if_needed()
            return super().execute(*args, **options)
        except Rejected as rejection:
            raise CommandError(rejection.detail) from None
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from None


def read_file(path: Path, limit: int | None = None) -> bytes:
    """`-` is standard input. It stops one byte past `limit`, so that the parser can refuse it."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            return file.read(-1 if limit is None else limit + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}") from None
