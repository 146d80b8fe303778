"""`fivewire hook`. A CLI runs the tool when a hook fails, so here every failure is a denial."""

import json
import os
import signal
import sys
from typing import NoReturn

from fivewire.cli import check_variables
from fivewire.errors import FivewireError
from fivewire.hooks.events import EVENT_TYPES
from fivewire.hooks.handler import HookHandler

DEADLINE_SECONDS = 15  # well inside the timeout that `connect` gives the CLI
_DENY_STATUS = 2  # the exit status that each CLI takes as a denial
_USAGE = f"""usage: fivewire hook {"|".join(EVENT_TYPES)} [--connection FILE]

Handles one of the CLI's hook events, read from standard input. `fivewire connect` sets it up.
Without --connection it uses FIVEWIRE_URL and FIVEWIRE_TOKEN."""


def hook(arguments: list[str]) -> int:
    # By hand, as argparse would add several milliseconds to every tool call.
    match [word for word in arguments if word != "--json"]:
        case [cli] if cli in EVENT_TYPES:
            return _run(cli, None)
        case [cli, "--connection", file] if cli in EVENT_TYPES:
            return _run(cli, file)
    wanted = bool({"-h", "--help"} & set(arguments))
    print(_USAGE, file=sys.stdout if wanted else sys.stderr)
    return 0 if wanted else _DENY_STATUS


def _run(cli: str, connection_file: str | None) -> int:
    signal.signal(signal.SIGALRM, _on_timeout)
    signal.alarm(DEADLINE_SECONDS)
    try:
        handler = HookHandler(EVENT_TYPES[cli](json.loads(sys.stdin.buffer.read())))
    except Exception as error:
        print(f"fivewire: The input is not a hook event of {cli}: {error}", file=sys.stderr)
        return _DENY_STATUS
    try:
        if connection_file is None:
            check_variables()
        if handler.event.phase:
            handler.run(connection_file)
    except Exception as error:
        signal.alarm(0)
        cause = error.detail if isinstance(error, FivewireError) else repr(error)
        if handler.has_written:  # the output stands, and the next hook finishes the rest
            print(f"fivewire: {cause}", file=sys.stderr)
        else:
            handler.deny(f"Fivewire cannot check tool calls, so it denies them. {cause}")
    signal.alarm(0)
    sys.stdout.flush()  # fails again if the output could not be written, and so does the hook
    os._exit(0)  # Python's shutdown would take longer than the calls to the server did


def _on_timeout(*_: object) -> NoReturn:
    raise FivewireError(f"The hook did not finish in {DEADLINE_SECONDS} seconds.")
