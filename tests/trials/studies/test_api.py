"""Studies on a real server, and across a kill of it."""

import threading
from contextlib import ExitStack

import pytest

from tests.support.models import StandIn
from tests.support.services import eventually
from tests.trials.studies.societies import numbered, source


@pytest.fixture(scope="module")
def hosting(new_server):
    with ExitStack() as stack:
        model = stack.enter_context(StandIn())
        # With Redis, each turn would first wait for a worker, and there is none.
        yield (
            new_server(stack, REDIS_URL="", **model.environment).with_movable_clock().start(),
            model,
        )


def ended(team, study_id):
    path = f"/studies/{study_id}"
    eventually(lambda: team.get("viewer", path).json()["status"] == "ended", timeout=120)
    return team.get("viewer", path).json()


def test_the_api_estimates_and_starts_a_study_for_operators_only(hosting):
    team, hosting[1].script = hosting[0].new_team(), numbered()
    new = {"file": source(), "key": "once"}
    assert team.post("operator", "/studies/estimate", {"file": source()}).json()["calls"] == 4
    for name in ("viewer", "lead"):
        assert team.post(name, "/studies", new).status_code == 403
    assert team.post("operator", "/studies", {"file": "study: ["}).status_code == 422
    assert team.get("viewer", "/studies").json() == {"studies": []}

    [study_id] = {team.post("operator", "/studies", new).json()["id"] for _ in range(2)}
    assert team.post("operator", "/studies", new | {"file": source(seed=1)}).status_code == 409
    assert [each["failure_rate"] for each in ended(team, study_id)["generations"]] == [0, 0]
    assert team.get("viewer", f"/studies/{study_id}/report").json()["outcome"] == "withheld"
    assert team.post("operator", f"/studies/{study_id}/resume").status_code == 409
    assert team.get("lead", f"/studies/{study_id}/report").status_code == 403
    assert hosting[0].new_team().get("owner", f"/studies/{study_id}").status_code == 404


@pytest.mark.slow
def test_a_killed_server_loses_and_doubles_no_generation(hosting):
    server, model = hosting
    team, speak = server.new_team(), numbered()
    reached, killed = threading.Event(), threading.Event()

    def script(asked):
        if 'authority="none"' in asked.everything and not reached.is_set():
            reached.set()
            killed.wait(60)
        return speak(asked)

    model.script = script
    study_id = team.post("owner", "/studies", {"file": source(generations=3)}).json()["id"]
    assert reached.wait(60)
    server.kill()
    killed.set()
    server.advance_clock(10)  # to the end of the turn's lease
    server.start()
    generations = ended(team, study_id)["generations"]
    counts = [(each["generation"], each["speeches"], each["failed_turns"]) for each in generations]
    assert counts == [(1, 2, 0), (2, 2, 0), (3, 2, 0)]
