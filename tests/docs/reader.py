"""Someone who follows the manual: a home, a folder and the manual's team on a real server."""

import os
import re
import subprocess
import sys
from pathlib import Path

from channels_core.teams.team_file import read_yaml
from tests.docs.manual import find_example

# Every command that fails is noted, and the example goes on, as it would in a terminal.
_NOTE_FAILURES = """set -o pipefail; trap 'echo $? >> "$HOME/failures"' ERR\n"""


class Reader:
    def __init__(self, server, home):
        self.server, self.home = server, home
        self.folder = home / "project"
        self.folder.mkdir()
        team_file = find_example("docs/channels.md", "team: shop").text
        sections = read_yaml(team_file)
        del sections["team"]
        self.team = server.new_team(**sections)
        # Examples share the server, so each gets a `shop` of its own.
        self.words = {"shop": self.team.name}
        self.write("shop.yaml", self.fill(team_file))
        (home / ".curlrc").write_text("fail-with-body\n")

    def fill(self, text):
        text = text.replace("http://127.0.0.1:8000", self.server.url)
        for word, value in self.words.items():
            text = re.sub(rf"(?<![\w/]){re.escape(word)}(?![\w/]|\.\w)", value, text)
        return text

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def log_in(self):
        self.shell("fivewire login", typed=self.team.tokens["owner"])

    def shell(self, script, member=None, *, typed="", failures=()):
        """What it prints. `failures` are the exit statuses other than 0 to expect, in order."""
        noted = self.home / "failures"
        noted.write_text("")
        done = self._run(["bash", "-c", _NOTE_FAILURES + self.fill(script)], member, typed)
        statuses = [*map(int, noted.read_text().split())]
        assert statuses == [*failures], done.stdout + done.stderr
        assert done.returncode in (0, *failures), done.stderr  # a syntax error sets off no trap
        return done.stdout

    def python(self, source, member):
        done = self._run([sys.executable, "-c", source], member)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _run(self, command, member, typed=""):
        inherited = self.server.environment.items()
        environment = {name: value for name, value in inherited if not name.startswith("XDG_")} | {
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "NO_PROXY": "127.0.0.1",
            "FIVEWIRE_URL": self.server.url,
            "FIVEWIRE_TOKEN": self.team.tokens[member] if member else "",
        }
        return subprocess.run(
            command, cwd=self.folder, env=environment, input=typed, capture_output=True, text=True
        )
