from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import connection

from agents import selectors
from agents.config import FILE
from agents.models import Run
from agents.schemas import NewRun
from agents.services.start import start_run
from channels_core.jobs import group_commit
from channels_core.validation import parse
from tests.support.jobs import run_due
from tests.support.models import StandIn
from tests.support.teams import LocalTeam


@pytest.fixture
def model(monkeypatch):
    """Set `model.script`. This process's environment points at it."""
    with StandIn() as stand_in:
        for name, value in stand_in.environment.items():
            monkeypatch.setenv(name, value)
        yield stand_in


@pytest.fixture
def hosted_yaml():
    path = settings.HOME / FILE
    yield path
    path.unlink(missing_ok=True)


class Host(LocalTeam):
    """The standing cast, with runs whose turns are taken when the test says so."""

    def start(self, by="owner", **options):
        new = {"goal": "Plan the launch", "pattern": "roundtable", "agents": 2, "seed": 1}
        return self.do(by, start_run, parse(NewRun, new | options))

    def take_turns(self, run):
        run_due()
        return Run.objects.get(pk=run.pk)

    def run(self, script=None, **options):
        self.model.script = script or self.model.script
        return self.take_turns(self.start(**options))

    def messages(self, run):
        return [
            (e.sender, e.recipient, e.kind, e.body)
            for e in selectors.list_messages(run, limit=999, after=0)
        ]

    def outcomes(self, run):
        return [(turn.status, turn.cause) for turn in selectors.list_turns(run)]

    def during_first_call(self, act, then):
        """A script that does `act(asked)` while the first call is open."""

        def script(asked):
            if len(self.model.asked) == 1:
                act(asked)
                connection.close()  # this is the stand-in's thread
            return then(asked)

        return script


@pytest.fixture
def host(transactional_db, model, monkeypatch):
    with ThreadPoolExecutor(1) as database:
        monkeypatch.setattr(group_commit, "_worker_pool", database)
        cast = Host()
        cast.model = model
        yield cast
        database.submit(lambda: connection.close()).result()
