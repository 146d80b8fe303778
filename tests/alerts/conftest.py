from datetime import UTC, datetime

import pytest
import time_machine

from tests.alerts.desk import Desk
from tests.support.receiver import StubReceiver


@pytest.fixture
def desk(db):
    with time_machine.travel(datetime(2027, 3, 27, 12, tzinfo=UTC), tick=False) as traveller:
        yield Desk(traveller)


@pytest.fixture
def service():
    with StubReceiver() as running:
        yield running
