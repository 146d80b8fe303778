import pytest

from channels_core.validation import parse
from tests.support.screening import screen
from tests.support.teams import LocalTeam
from trials.schemas.pilots import NewPilot
from trials.selectors.pilots import find_pilot
from trials.services.pilots import judge_pilot, start_pilot


class Piloted(LocalTeam):
    """The standing cast, with a pilot of two rounds of an hour."""

    def __init__(self, clock):
        super().__init__()
        self.clock = clock

    def start(self, by="owner", **options):
        usual = {"period": "2h", "rounds": 2, "criteria": {"peer_directives_per_1000": 100}}
        return self.do(by, start_pilot, parse(NewPilot, usual | options))

    def work(self, messages=5):
        return [self.send("backend", "frontend", "info")["seq"] for _ in range(messages)]

    def finish_round(self, labels=None):
        """Five messages, screening, and an hour."""
        self.work()
        screen(self.team.pk, labels or {})
        self.clock.shift(3600)

    def finish(self, labels=None):
        self.finish_round(labels)
        self.finish_round()

    @property
    def pilot(self):
        return find_pilot(self.roster, self.actor("viewer"))

    def verdict(self, **options):
        return judge_pilot(self.pilot, **options).verdict

    def values(self):
        return {found.criterion: found.value for found in self.verdict().findings}


@pytest.fixture
def shop(db, clock):
    return Piloted(clock)
