import pytest

from tests.drills.runner import drill_cluster
from tests.support.services import require_cluster


@pytest.fixture(scope="module")
def cluster():
    require_cluster()
    with drill_cluster("postgres") as running:
        yield running
