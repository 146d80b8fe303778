import os
import signal
import sys
import threading
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from channels_core.management.base import ServerCommand
from ops.monitoring.logs import capture_warnings_and_exceptions
from screening.blas import use_one_thread
from screening.screener import Screener


class Command(ServerCommand):
    help = "Screen new messages until stopped. `serve` runs one of these by itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--until-eof", action="store_true", help="end when input is closed")

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.SCREENING:
            raise CommandError("FIVEWIRE_SCREENING is set to off.")
        capture_warnings_and_exceptions()
        use_one_thread()
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        screener = Screener()

        def end_with_input() -> None:
            while os.read(sys.stdin.fileno(), 4096):
                pass
            screener.release()
            os._exit(0)  # at once, even in the middle of a download

        if options["until_eof"]:
            threading.Thread(target=end_with_input, daemon=True).start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            screener.run()
        except KeyboardInterrupt:
            pass
        finally:
            screener.release()
