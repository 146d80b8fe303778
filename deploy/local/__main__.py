"""`make cluster`"""

import argparse
import shlex
import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from deploy.local.cluster import Cluster
from deploy.local.parts import CannotStart
from deploy.local.programs import write_secret

_SHARED = ["FIVEWIRE_HOME", "FIVEWIRE_PUBLIC_URL", "DATABASE_URL", "REDIS_URL"]
_WELCOME = """\
The cluster is serving at {cluster.url} with its data in {cluster.folder}
{sign_in}
Its certificate is self-signed, so a browser will ask. For clients:
  export SSL_CERT_FILE={certificate} FIVEWIRE_URL={cluster.url}
For commands such as `token` and `loginlink`:
  {manage} loginlink TEAM MEMBER
Each process has a log in {cluster.logs}. Ctrl-C stops them all."""
_PRINT_SIGN_IN = """
from accounts.services.welcome import welcome_lines
print(*welcome_lines(sample_teams=[]), sep="\\n")
"""


def main() -> None:
    parser = argparse.ArgumentParser("make cluster")
    parser.add_argument("--folder", type=Path, default=Path(".cluster"), help="holds the data")
    parser.add_argument("--port", type=int, default=8443)
    arguments = parser.parse_args()
    say = partial(print, flush=True)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, _stop_once)
    say("Starting PostgreSQL, Redis, two servers, two workers and nginx.")
    try:
        with (
            suppress(KeyboardInterrupt),
            Cluster(arguments.folder, arguments.port, notify=say) as cluster,
        ):
            say(_welcome(cluster))
            while True:
                signal.pause()
    except CannotStart as error:
        sys.exit(str(error))
    say("The cluster has stopped.")


def _stop_once(number: int, frame: object) -> None:
    """A second Ctrl-C would cut the stopping short, and leave processes behind."""
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.SIG_IGN)
    raise KeyboardInterrupt


def _welcome(cluster: Cluster) -> str:
    manage = cluster.folder / "manage"
    settings = [f"{name}={cluster.environment[name]}" for name in _SHARED]
    exports = f"export {shlex.join(settings)}"
    write_secret(manage, f'#!/bin/sh\n{exports}\nexec {shlex.join(cluster.command())} "$@"\n')
    manage.chmod(0o700)
    return _WELCOME.format(
        cluster=cluster,
        sign_in=cluster.manage("shell", "--no-imports", "-c", _PRINT_SIGN_IN).stdout,
        certificate=shlex.quote(str(cluster.certificate)),
        manage=shlex.quote(str(manage)),
    )


main()
