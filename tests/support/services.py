"""PostgreSQL and Redis of the tests' own, on free loopback ports."""

import itertools
import os
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psycopg
import pytest

from deploy.local import programs
from deploy.local.parts import free_port
from deploy.local.parts import listening as listening


def missing(what):
    """Skip for want of a program, except in CI, where that would hide a gap."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def require(*names):
    for name in names:
        try:
            programs.find(name)
        except programs.NotInstalled:
            missing(name)


def require_cluster():
    require("initdb", "redis-server", "nginx", "openssl")


def eventually(check, timeout=15):
    """Return the first true result of `check`."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        time.sleep(0.02)
    return result


class Postgres:
    def __init__(self, port):
        self.port = port
        self._numbers = itertools.count(1)

    def url(self, name):
        return programs.postgres_url(self.port, name)

    def new_database(self, name=None, template="template1"):
        """The URL of a copy of `template`, which by default is empty."""
        name = name or f"server_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)


@contextmanager
def scratch_folder():
    """Unlike pytest's, it lets `nobody` through, as whom root runs PostgreSQL and nginx."""
    with tempfile.TemporaryDirectory(prefix="fivewire-") as name:
        Path(name).chmod(0o711)
        yield Path(name)


@contextmanager
def _running(make_part, port, grace):
    with scratch_folder() as folder:
        part = make_part(folder, port, folder / "log")
        part.start()
        try:
            part.wait_until_ready()
            yield
        finally:
            part.stop(grace)


@contextmanager
def run_postgres(*options):
    require("initdb")
    with _running(partial(programs.postgres_part, options=options), port := free_port(), grace=30):
        yield Postgres(port)


@contextmanager
def run_redis(port=None):
    require("redis-server")
    with _running(programs.redis_part, port := port or free_port(), grace=0):
        yield programs.redis_url(port)
