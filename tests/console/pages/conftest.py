from contextlib import ExitStack
from functools import cache

import httpx
import pytest


@pytest.fixture(scope="module")
def team(server):
    """One team for a module, with its sessions."""
    return server.new_team()


@pytest.fixture(scope="module")
def sign_in():
    """`sign_in(team, member)` gives a new session that posts as the page's htmx does."""
    with ExitStack() as stack:

        def make(team, member):
            base = f"{team.server.url}/teams/{team.name}/"
            client = stack.enter_context(httpx.Client(base_url=base, trust_env=False, timeout=60))
            client.get(team.login_link(member), follow_redirects=True).raise_for_status()
            client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
            return client

        yield make


@pytest.fixture(scope="module")
def as_(team, sign_in):
    return cache(lambda member: sign_in(team, member))


@pytest.fixture(scope="module")
def outsider(server, sign_in):
    """The admin of another team."""
    return sign_in(server.new_team(), "owner")
