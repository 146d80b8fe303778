"""A real server process, and teams on it."""

import itertools
import mmap
import os
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.remote import Remote, create_team, issue_login_link
from tests.support.services import eventually, free_port, listening
from tests.support.teams import team_data

ROOT = Path(__file__).parents[2]
_numbers = itertools.count(1)


class Server:
    def __init__(self, home, **environment):
        self.home = Path(home)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = (
            os.environ | {"FIVEWIRE_HOME": str(home), "FIVEWIRE_SCREENING": "off"} | environment
        )
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)
        self.log = self.home.with_name(f"{self.home.name}-{self.port}.log")
        self.program = [sys.executable, ROOT / "manage.py"]
        self.process = None
        self._remote = Remote(self)
        self._http = httpx.Client(base_url=f"{self.url}/api/v1", timeout=60, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        self.kill()
        self._http.close()
        self._remote.close()

    def with_movable_clock(self):
        """Call it before the first process starts. All that get `environment` share the clock."""
        path = self.log.with_suffix(".clock")
        path.write_bytes(bytes(8))
        with path.open("r+b") as file:
            self._clock_offset = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        paths = [str(Path(__file__).with_name("movable_clock")), self.environment.get("PYTHONPATH")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        self.environment["TEST_CLOCK_OFFSET_FILE"] = str(path)
        return self

    def advance_clock(self, seconds):
        """Jobs that fall due run within a second. The leases of running jobs age too."""
        self._clock_offset[0] += round(seconds * 10**9)

    def command(self, *arguments):
        return [*self.program, *map(str, arguments)]

    def manage(self, *arguments, check=True):
        done = subprocess.run(
            self.command(*arguments), env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def run(self, function, *arguments):
        """Call a module's function on this server's database, with and for JSON values."""
        return self._remote.call(function, *arguments)

    def start(self, *arguments):
        command = self.command("serve", "--port", self.port, *arguments)
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        eventually(lambda: listening(self.port) or self.process.poll() is not None, timeout=60)
        assert self.process.poll() is None, self.log.read_text()
        assert self._http.get(f"{self.url}/healthz").status_code == 200
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def new_team(self, name=None, **changes):
        """The standard team under a name of its own, with a token for each member."""
        name = name or f"shop{next(_numbers)}"
        return Team(self, name, self.run(create_team, team_data(name, **changes)))

    def call(self, token, method, path, headers=None, **request):
        authorization = {"Authorization": f"Bearer {token}"} if token else {}
        return self._http.request(method, path, headers=authorization | (headers or {}), **request)


class Team:
    def __init__(self, server, name, tokens):
        self.server, self.name, self.tokens = server, name, tokens

    def login_link(self, member):
        return self.server.run(issue_login_link, self.name, member)

    def get(self, member, path, **query):
        return self.server.call(self.tokens[member], "GET", path, params=query or None)

    def post(self, member, path, body=None, **request):
        return self.server.call(self.tokens[member], "POST", path, json=body, **request)

    def send(self, member, to, kind, body="text", **fields):
        return self.post(member, "/messages", {"to": to, "kind": kind, "body": body, **fields})

    def inbox(self, member, **query):
        return self.get(member, "/inbox", **query).raise_for_status().json()["messages"]

    def ack(self, member, *seqs):
        return self.post(member, "/acks", {"seqs": seqs}).raise_for_status().json()
