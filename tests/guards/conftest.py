from contextlib import ExitStack

import pytest

from tests.guards.callers import Caller
from tests.guards.sandbox import logged_errors, sandboxed
from tests.guards.sizes import MEMORY_MEGABYTES
from tests.guards.world import HUMANS, MEMBER_BY_ROLE, METRICS_TOKEN, open_world
from tests.support.control import GUARDED


@pytest.fixture(scope="package")
def world(new_server):
    with open_world(new_server) as opened:
        for word in (
            "message",
            "case",
            "alert",
            "approval",
            "lease",
            "work",
            "silence",
            "receiver",
        ):
            opened.lasting(word)  # so that each list has something to leak
        yield opened
        assert not logged_errors(opened.server)


@pytest.fixture(scope="package")
def callers(world):
    ours, theirs, visitor = world.ours, world.theirs, world.visitor
    revoked = world.api("owner", "/tokens", member="owner")
    assert world.server.call(revoked["token"], "GET", "/inbox").is_success  # now it is cached
    world.server.call(ours.tokens["owner"], "DELETE", f"/tokens/{revoked['id']}")
    teams = (ours.name, world.imported())
    sessions = {role: world.signed_in(name, *teams) for role, name in HUMANS.items()}
    outsider = world.signed_in("owner", theirs.name)
    return [
        Caller("nobody", "", "", visitor()),
        Caller("a revoked token", "", "token", visitor(revoked["token"])),
        Caller("a webhook's secret", "webhook", "token", visitor(world.lasting_webhook["secret"])),
        Caller("the metrics token", "scraper", "token", visitor(METRICS_TOKEN)),
        *(
            Caller(f"{r}'s token", r, "token", visitor(ours.tokens[n]))
            for r, n in MEMBER_BY_ROLE.items()
        ),
        *(Caller(f"{role}'s session", role, "session", sessions[role]) for role in HUMANS),
        Caller("another site", "admin", "session", sessions["admin"], cross_site=True),
        Caller("their admin's session", "admin", "session", outsider, True),
        Caller("their admin, with our id", "admin", "session", outsider, True, theirs.name),
        *(
            Caller(
                f"their {role}'s token",
                role,
                "token",
                visitor(theirs.tokens[MEMBER_BY_ROLE[role]]),
                True,
            )
            for role in ("admin", "owner", "system")
        ),
    ]


@pytest.fixture(scope="package")
def admin(callers):
    return next(each.client for each in callers if each.label == "admin's session")


@pytest.fixture(scope="package")
def server(new_server):
    with ExitStack() as stack:
        yield sandboxed(new_server(stack), megabytes=MEMORY_MEGABYTES).start()


@pytest.fixture
def team(server):
    earlier = len(server.log.read_text())
    yield server.new_team(**GUARDED)
    assert server.call(None, "GET", f"{server.url}/healthz").status_code == 200
    assert not logged_errors(server, earlier)
