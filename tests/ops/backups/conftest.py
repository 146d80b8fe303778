from contextlib import ExitStack

import pytest

from tests.support.receiver import StubReceiver
from tests.support.server import Server


@pytest.fixture(scope="package")
def service():
    with StubReceiver() as running:
        yield running


@pytest.fixture(scope="package")
def site(request, tmp_path_factory):
    """`site(database)` gives a server on an empty database of that kind, not yet started."""

    def make(database="sqlite", **environment):
        if database == "postgres":
            environment["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
        home = tmp_path_factory.mktemp("home")
        return stack.enter_context(Server(home, FIVEWIRE_PRIVATE_RECEIVERS="on", **environment))

    with ExitStack() as stack:
        yield make
