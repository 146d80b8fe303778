"""What every command shares: its options, its client, and how it reports and exits."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from functools import wraps
from io import TextIOWrapper
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

from fivewire import errors
from fivewire.cli import check_variables
from fivewire.cli.credentials import Caller, find_credentials
from fivewire.cli.terminal import MessageJson, format_message, one_line
from fivewire.client import Client

_RETRY_FOR = 5


class WaitTimedOut(errors.FivewireError):
    """The command did its part, but what it waited for has not happened yet."""


_EXIT_STATUS: list[tuple[tuple[type[Exception], ...], int]] = [
    ((errors.Misconfigured, errors.Invalid, errors.NotFound), 2),
    ((errors.Refused, errors.BatchFailed, errors.Conflict, errors.Denied), 3),
    ((errors.Unauthorized, errors.Forbidden), 4),
    ((errors.Unreachable, errors.Throttled), 5),
    ((WaitTimedOut,), 6),
]


class Invocation(ArgumentParser):
    """One run of a command: add its arguments, `start`, then use `client` and `show`."""

    client: Client
    failure_status = 1  # for an error that has no status of its own

    def __init__(self, name: str, description: str | None, arguments: list[str]) -> None:
        super().__init__(f"fivewire {name}", description=description, allow_abbrev=False)
        self._arguments = arguments
        self.json = "--json" in arguments
        self.add_argument("--json", action="store_true", help="print JSON, also for an error")
        self.add_argument("--url", help="the server, instead of FIVEWIRE_URL")
        self.add_argument("--token-file", metavar="FILE", help="read the token from this file")

    def parse(self) -> Namespace:
        options = self.parse_intermixed_args(self._arguments)
        check_variables()
        return options

    def start(self, caller: Caller) -> Namespace:
        """Parse the arguments and connect."""
        if caller is Caller.MEMBER:
            self.add_argument("--login", action="store_true", help="act as the logged-in human")
        options = self.parse()
        self.connect(Caller.HUMAN if getattr(options, "login", False) else caller, options)
        return options

    def connect(self, caller: Caller, options: Namespace) -> None:
        token = read_text(options.token_file) if options.token_file else None
        self.client = Client(*find_credentials(caller, options.url, token), retry_for=_RETRY_FOR)

    def show(self, data: object, *lines: str) -> None:
        """Print the data or the lines, which must have been through `terminal`."""
        for line in [json.dumps(data)] if self.json else lines:
            print(line)
        sys.stdout.flush()

    def show_messages(self, messages: Iterable[MessageJson]) -> None:
        for message in messages:
            self.show(message, *format_message(message))

    def error(self, message: str) -> NoReturn:
        raise errors.Invalid(f"{message}. See `{self.prog} --help`.")


def command(run: Callable[[Invocation], None]) -> Callable[[list[str]], int]:
    @wraps(run)
    def main(arguments: list[str]) -> int:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        invocation = Invocation(run.__name__, run.__doc__, arguments)
        try:
            run(invocation)
        except errors.FivewireError as error:
            if invocation.json:
                invocation.show(_as_json(error))
            else:
                print_error(error.detail)
            statuses = (code for kinds, code in _EXIT_STATUS if isinstance(error, kinds))
            return next(statuses, invocation.failure_status)
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:  # such as `| head`; Python would complain again when it flushes
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        return 0

    return main


def _as_json(error: errors.FivewireError) -> dict[str, object]:
    data = {**error.answer, "error": type(error).__name__, "detail": error.detail}
    if isinstance(error, errors.Unreachable) and error.keys:
        data["key"] = error.keys[0]
    return data


def print_error(text: str) -> None:
    print(f"fivewire: {one_line(text)}", file=sys.stderr, flush=True)


def read_bytes(path: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise errors.Invalid(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: str) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise errors.Invalid(f"{'The input' if path == '-' else path} is not UTF-8.") from None


def read_body(argument: str) -> str:
    return read_text("-") if argument == "-" else argument


def member_path(name: str) -> str:
    return f"/members/{quote(name, safe='')}"
