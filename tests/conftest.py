"""Shared fixtures. `--database postgres` runs the same tests on PostgreSQL and Redis."""

import gc
import shutil
from contextlib import ExitStack
from functools import partial

import dj_database_url
import pytest
import time_machine
from django.conf import settings
from django.db import connections
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.support.server import Server
from tests.support.services import run_postgres, run_redis
from tests.support.teams import LocalTeam

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgres"], default="sqlite")


@pytest.fixture(scope="session")
def on_postgres(request):
    return request.config.getoption("database") == "postgres"


@pytest.fixture(scope="session")
def postgres():
    with run_postgres("-c", "fsync=off") as running:
        yield running


@pytest.fixture(scope="session")
def template_database(request, tmp_path_factory, on_postgres):
    """A migrated database that tests copy: its name on PostgreSQL, or else its file."""
    environment = {}
    if on_postgres:
        environment["DATABASE_URL"] = request.getfixturevalue("postgres").new_database("migrated")
    with Server(tmp_path_factory.mktemp("template"), **environment) as site:
        site.manage("migrate", "--skip-checks")
    return "migrated" if on_postgres else site.home / "fivewire.sqlite3"


@pytest.fixture(scope="session")
def django_db_setup(request, on_postgres, template_database):
    """In place of pytest-django's, which would migrate. Each worker has a database of its own."""
    database = settings.DATABASES["default"]
    if on_postgres:
        url = request.getfixturevalue("postgres").new_database(template=template_database)
        database.update(dj_database_url.parse(url), OPTIONS={})
        del connections["default"]
    else:
        shutil.copy(template_database, database["NAME"])


@pytest.fixture
def clock():
    """Time that stands still until `clock.shift(seconds)`."""
    with time_machine.travel(1_800_000_000, tick=False) as traveller:
        yield traveller


@pytest.fixture
def shop(db):
    return LocalTeam()


@pytest.fixture(scope="session")
def new_server(request, tmp_path_factory, on_postgres, template_database):
    """`new_server(stack, **environment)` gives a server, not yet started, that `stack` ends.

    Its database is migrated already, unless you pass `empty=True` or a DATABASE_URL.
    """

    def make(stack, *, empty=False, **environment):
        home = tmp_path_factory.mktemp("home")
        if on_postgres and "REDIS_URL" not in environment:
            environment["REDIS_URL"] = stack.enter_context(run_redis())
        if "DATABASE_URL" not in environment:
            if on_postgres:
                postgres = request.getfixturevalue("postgres")
                template = "template1" if empty else template_database
                environment["DATABASE_URL"] = postgres.new_database(template=template)
            elif not empty:
                shutil.copy(template_database, home)
        return stack.enter_context(Server(home, **environment))

    return make


@pytest.fixture(scope="session")
def server(new_server):
    """One running server for all the tests that leave it running."""
    with ExitStack() as stack:
        yield new_server(stack).start()


@pytest.fixture
def own_server(new_server):
    """`own_server(**environment)` gives a server that one test may start, kill and restart."""
    with ExitStack() as stack:
        yield partial(new_server, stack)


@pytest.fixture
def team(server):
    return server.new_team()


def pytest_configure(config):
    for marker in [
        "slow: left out of `make test`; for a test or a sweep that takes over five seconds",
        "serial: slow, and run with no other test, as the screener gets only idle processor time",
        "smoke: a browser test that `make test` runs; all others count as slow",
        "database: runs again on PostgreSQL and Redis; set for every test that uses a database",
        "any_database: uses one, but need not run on both",
    ]:
        config.addinivalue_line("markers", marker)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all that the test modules imported


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        uses = {*item.fixturenames, *(marker.name for marker in item.iter_markers())}
        needs_more = uses & {"postgres", "encoder_folder"}  # a program to install, or a download
        if needs_more or "serial" in uses or ("browser" in uses and "smoke" not in uses):
            item.add_marker("slow")
        stores = uses & {"db", "transactional_db", "django_db", "new_server"}
        if stores and not uses & {"browser", "postgres", "any_database"}:
            item.add_marker("database")
