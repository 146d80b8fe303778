import pytest

from channels_core.clock import DAY
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.needs import open_needs
from tests.support.jobs import run_due
from trials.schemas.pilots import default_rounds
from trials.selectors.pilots import team_pilots
from trials.services.pilots import stop_pilot


def notices(shop):
    return open_needs(shop.team.pk).filter(reason="pilot").count()


@pytest.mark.django_db(transaction=True)
def test_the_mode_is_put_back_on_time_and_the_operator_is_notified(shop):
    shop.start(mode="observe")
    shop.clock.shift(7199)
    run_due()
    assert (shop.roster.spec.mode, notices(shop)) == ("observe", 0)
    shop.clock.shift(1)
    run_due()
    assert (shop.roster.spec.mode, notices(shop), shop.pilot.state) == ("enforce", 1, "ended")


def test_an_operator_cannot_switch_the_mode_but_stopping_puts_it_back(shop):
    with pytest.raises(Forbidden, match="only an admin"):
        shop.start("operator", mode="observe")
    with pytest.raises(Forbidden):
        shop.start("viewer")
    pilot = shop.start(mode="observe")
    with pytest.raises(Forbidden, match="only an admin"):
        shop.start("operator", mode="observe", period="90d", replace=True)
    shop.do("operator", stop_pilot, pilot.id)
    assert shop.roster.spec.mode == "enforce"
    with pytest.raises(Conflict):
        shop.do("operator", stop_pilot, pilot.id)


def test_changing_criteria_registers_anew_and_still_puts_the_mode_back(shop):
    first = shop.start(mode="observe")
    shop.send("backend", "frontend", "goal")
    for options in ({}, {"name": "other", "replace": True}):
        with pytest.raises(Conflict, match="is running"):
            shop.start(**options)
    second = shop.start(mode="observe", replace=True, criteria={"violations_per_1000": 0})
    shop.finish()
    assert (second.registration.replaces, shop.verdict().outcome) == (first.id, "met")
    assert [pilot.state for pilot in team_pilots(shop.team.pk)] == ["ended", "stopped"]
    assert (shop.roster.spec.mode, notices(shop)) == ("enforce", 1)


def test_retention_can_never_reach_a_running_pilot(shop):
    shop.apply(retention="7d")
    with pytest.raises(Invalid, match="keeps entries for 7d"):
        shop.start(period="7d")
    pilot = shop.start(period="6d")
    with pytest.raises(Invalid, match="at least 7d"):
        shop.apply(retention="6d")
    shop.do("owner", stop_pilot, pilot.id)
    assert shop.apply(retention="6d") == ["changed retention"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"criteria": {"lease_colisions": 1}}, "nearest valid one is 'lease_collisions'"),
        ({"criteria": {}}, "at least one"),
        ({"criteria": {"messages": -1}}, "criteria.messages"),
        ({"criteria": {"messages": "nan"}}, "finite"),
        ({"period": "two weeks"}, "not a duration"),
        ({"period": "181d"}, "180d at most"),
    ],
)
def test_bad_terms_are_refused_with_their_cause(shop, options, cause):
    with pytest.raises(Invalid, match=cause):
        shop.start(**options)


@pytest.mark.parametrize("hours", [2, 12, 24, 47, 72])
def test_a_team_that_dies_midway_does_not_pass_in_the_default_rounds(shop, hours):
    shop.start(period=f"{hours}h", rounds=None, wording=False)
    shop.work()
    shop.clock.shift(hours * 3600)
    assert shop.verdict().reasons == ["Round 2 is empty."]


def test_two_weeks_have_four_rounds():
    assert default_rounds(14 * DAY) == 4
