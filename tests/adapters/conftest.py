"""A real server, started from the main environment, and the frameworks with nothing to call."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from fivewire import Client

ROOT = Path(__file__).parents[2]
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="true", LANGSMITH_TRACING="false", OTEL_SDK_DISABLED="true"
)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`server("team", **changes)`, or `server("stop")` and `server("start")` for an outage."""
    home = tmp_path_factory.mktemp("home")
    with subprocess.Popen(
        [ROOT / ".venv/bin/python", "-m", "tests.adapters.host", home],
        cwd=ROOT,
        env=os.environ | {"FIVEWIRE_HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as host:

        def send_command(what, **changes):
            print(json.dumps([what, changes]), file=host.stdin, flush=True)
            return json.loads(host.stdout.readline())

        yield send_command


class Team:
    """`team.owner` and the others are clients. The agent under test is backend."""

    def __init__(self, url, tokens):
        self.url, self.tokens = url, tokens
        self.clients = {name: Client(url, token) for name, token in tokens.items()}
        vars(self).update(self.clients)

    def pause(self):
        self.owner.call("POST", "/members/backend/pause")

    def resume(self):
        self.owner.call("POST", "/members/backend/resume")

    def state(self):
        members = self.owner.call("GET", "/members")["members"]
        return next(one["state"] for one in members if one["name"] == "backend")

    def waiting(self):
        return [message.body for message in self.backend.read(peek=True).messages]

    def tokens_spent(self):
        return self.owner.call("GET", "/usage")["agents"]["backend"]["tokens"]


@pytest.fixture
def team(server, monkeypatch, tmp_path):
    rules = [{"paths": ["deploy/**"]}, {"tool": "computer*", "input": "drop database"}]
    team = Team(*server("team", approvals={"rules": rules}))
    monkeypatch.setenv("FIVEWIRE_URL", team.url)
    monkeypatch.setenv("FIVEWIRE_TOKEN", team.tokens["backend"])
    monkeypatch.chdir(tmp_path)
    yield team
    for client in team.clients.values():
        client.close()
