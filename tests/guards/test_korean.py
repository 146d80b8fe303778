"""The console speaks Korean to its operator, and to nobody else."""

import re

import pytest

from tests.guards import remote_calls
from tests.guards.access_table import ROWS
from tests.guards.callers import Attempt, Caller
from tests.guards.world import open_world

HANGUL = "[가-힣]"
CHANGES = [row for row in ROWS if row.credential == "session" and row.method == "POST"]


@pytest.fixture(scope="module")
def world(new_server):
    """Its own, since other tests store Korean on purpose."""
    with open_world(new_server) as opened:
        yield opened


@pytest.fixture(scope="module")
def korean(world):
    client = world.signed_in("owner", world.ours.name, world.imported())
    client.headers["Accept-Language"] = "ko"
    return client


@pytest.mark.slow
def test_nothing_that_a_korean_operator_causes_is_stored_or_sent_in_korean(world, korean):
    caller = Caller("admin", "admin", "session", korean)
    for row in CHANGES:
        if "admin" in row.allowed:
            attempt = Attempt(row, world, korean)
            assert attempt.by(caller).status < 400, row
            if row.target.endswith("pause"):
                world.api("owner", "/team/resume")

    assert world.server.run(remote_calls.rows_matching, "correction")
    assert world.server.run(remote_calls.rows_matching, HANGUL) == []
    for agent in ("lead", "backend", "frontend"):
        assert not re.search(HANGUL, str(world.ours.inbox(agent, limit=1000, peek=True)))


@pytest.mark.slow
def test_a_rejection_from_the_writers_thread_is_korean_on_a_page_and_english_in_the_api(
    world, korean
):
    path, token = "/messages/999999/pin", world.ours.tokens["owner"]
    form = {"csrfmiddlewaretoken": korean.cookies["csrftoken"]}
    page = korean.post(f"/teams/{world.ours.name}{path}", data=form)
    assert (page.status_code, page.text) == (404, "999999번 교정이 없습니다.")
    api = korean.post(f"/api/v1{path}", headers={"Authorization": f"Bearer {token}"})
    assert api.json()["detail"] == "There is no correction 999999."
