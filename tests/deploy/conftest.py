import pytest

from drills.running import drill_cluster
from tests.support.services import require


@pytest.fixture(scope="session", autouse=True)
def _programs():
    require("initdb", "redis-server", "nginx", "openssl")


@pytest.fixture(scope="module")
def cluster():
    with drill_cluster("postgres") as running:
        yield running
