"""A region marked `per_role` is rendered for one person and sent to all of that role."""

import pytest
from django.urls import get_resolver

from channels_core.vocabulary import Role
from control.services import pauses
from tests.alerts.desk import Desk, failure
from tests.support.teams import MEMBERS
from web.live.regions import Viewer, render_region
from web.registry import pages

get_resolver().url_patterns  # noqa: B018 (importing the pages registers their regions)
PER_ROLE = sorted(name for name, region in pages().regions.items() if region.per_role)


@pytest.mark.parametrize("role", Role)
@pytest.mark.parametrize("name", PER_ROLE)
def test_two_people_of_one_role_get_the_same_html(db, clock, name, role):
    """Only Ann supervises the agent, may steer it, and has a question waiting."""
    desk, person = Desk(clock), {"type": "human", "role": role.value}
    agent = {"type": "agent", "supervisor": "ann", "collaborators": ["ann", "owner"]}
    desk.apply(members=MEMBERS | {"ann": person, "bob": person, "solo": agent})
    desk.send("solo", "ann", "question")
    desk.send("owner", "solo", "correction")
    desk.post(failure())
    desk.do("owner", pauses.pause, None)
    desk.wait(minutes=30)

    about = "24h" if name == "summary" else "solo"
    ann, bob = (
        render_region(Viewer(desk.actor(who), desk.roster), name, about) for who in ("ann", "bob")
    )

    assert ann.strip(), "give this region something to show"
    assert ann == bob
