import gc
import logging
import socket
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from accounts.services.welcome import welcome_lines
from channels_core.database import pool_connections
from channels_core.management.base import ServerCommand
from ops.monitoring import logs, metrics
from ops.serving.secret_key_lock import hold_secret_key_lock
from screening.process import start_screener
from web.base_url import DEFAULT_PORT, base_url, remember_address

logger = logging.getLogger(__name__)

_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_CONNECTIONS = 28


class Command(ServerCommand):
    help = "Migrate, then serve the console and the API under Daphne."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="%(default)s by default")
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 picks a free one")
        parser.add_argument("--demo", action="store_true", help="run a team of scripted agents")

    def execute(self, *args: Any, **options: Any) -> str | None:
        gc.disable()  # until `serve`: collecting among the imports slows the start by a tenth
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            if logs.is_json_format():
                logs.exit_with_startup_error(error)
            raise

    def handle(self, *args: Any, **options: Any) -> None:
        from ops.serving.daphne.server import serve  # importing it installs a reactor

        logs.capture_warnings_and_exceptions()
        hold_secret_key_lock()
        listener = _bind(options["host"], options["port"])
        host = _ANY_ADDRESS.get(options["host"], options["host"])
        host = f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(host)
        local_url = f"http://{host}:{listener.getsockname()[1]}"
        remember_address(local_url)
        lines = [f"Fivewire is serving at {base_url()} with its data in {settings.HOME}"]
        if options["demo"]:
            from console.demo import setup as demo

            tokens = demo.prepare()
            lines += demo.welcome()
            demo.start(local_url, tokens)  # its calls wait in the listener's queue until we serve
        elif not logs.is_json_format():
            lines += welcome_lines(sample_teams=["demo"])
        start_screener()
        if settings.METRICS_TOKEN:
            metrics.message_counter.count()  # the first count marks where it starts
        pool_connections(_CONNECTIONS)
        if logs.is_json_format():  # a collector keeps standard output too, so it gets no link
            serve(listener, partial(logger.info, "Serving on port %d", listener.getsockname()[1]))
        else:
            serve(listener, partial(print, *lines, sep="\n", flush=True))


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {error}. Try --port.") from None
