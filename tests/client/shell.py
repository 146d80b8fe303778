import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, StringIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

from fivewire.cli import main

PROGRAM = str(Path(sys.executable).with_name("fivewire"))


def run_cli(arguments, environment, *, status=0, input=""):
    """Run `fivewire` in this process. Returns what it printed, parsed if that is JSON."""
    stdin = TextIOWrapper(BytesIO(input.encode()))
    with (
        patch.dict(os.environ, environment, clear=True),
        patch.multiple(sys, argv=[PROGRAM, *map(str, arguments)], stdin=stdin),
        redirect_stdout(StringIO()) as stdout,
        redirect_stderr(StringIO()) as stderr,
    ):
        try:
            code = main()
        except SystemExit as exit:
            code = exit.code
    output = stdout.getvalue() + stderr.getvalue()
    assert code == status, output
    return json.loads(stdout.getvalue()) if "--json" in arguments else output


class Shell:
    def __init__(self, team, config):
        self.team, self.config = team, config

    def environment(self, member=None, **variables):
        base = {"XDG_CONFIG_HOME": str(self.config), "FIVEWIRE_URL": self.team.server.url}
        return base | ({"FIVEWIRE_TOKEN": self.team.tokens[member]} if member else {}) | variables

    def __call__(self, *arguments, member=None, status=0, input="", **variables):
        return run_cli(arguments, self.environment(member, **variables), status=status, input=input)

    def logged_in(self):
        self("login", input=self.team.tokens["owner"] + "\r\n")
        return self
