import shutil
from contextlib import ExitStack

import pytest

from tests.support.receiver import StubReceiver
from tests.support.server import Server


@pytest.fixture(scope="package")
def service():
    with StubReceiver() as running:
        yield running


@pytest.fixture(scope="package")
def site(request, tmp_path_factory, template_database, on_postgres):
    """`site(database)` gives a server on an empty database of that kind, not yet started.

    `migrated=True` copies the migrated template, where that is of the same kind.
    """

    def make(database="sqlite", *, migrated=False, **environment):
        home = tmp_path_factory.mktemp("home")
        if database == "postgres":
            template = template_database if migrated and on_postgres else "template1"
            postgres = request.getfixturevalue("postgres")
            environment["DATABASE_URL"] = postgres.new_database(template=template)
        elif migrated and not on_postgres:
            shutil.copy(template_database, home)
        return stack.enter_context(Server(home, FIVEWIRE_PRIVATE_RECEIVERS="on", **environment))

    with ExitStack() as stack:
        yield make
