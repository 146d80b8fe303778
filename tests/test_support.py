"""The shared test servers themselves."""

import pytest

from channels_core import clock
from tests.support.remote import issue_login_link
from tests.support.services import eventually


def test_advancing_a_servers_clock_fires_its_timers_and_reaches_its_other_processes(own_server):
    server = own_server().with_movable_clock().start()
    team = server.new_team(limits={"overdue_after": "1h"})
    seq = team.send("operator", "backend", "correction").json()["seq"]

    def is_overdue():
        return team.get("viewer", f"/messages/{seq}").json()["receipt"]["overdue"]

    assert not is_overdue()
    an_hour_on = clock.now() + clock.HOUR
    server.advance_clock(3600)
    eventually(is_overdue)
    assert server.run(clock.now) >= an_hour_on


def test_a_function_that_fails_on_a_server_fails_the_test_and_the_next_one_runs(team):
    with pytest.raises(AssertionError, match="no team named 'absent'"):
        team.server.run(issue_login_link, "absent", "owner")
    assert team.login_link("owner").startswith(team.server.url)
