from dataclasses import astuple
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alerts.policy import Policy
from alerts.routing import matcher
from alerts.routing.config import AlertsSection, Match, QuietHours, Rule, is_quiet, quiet_until
from alerts.routing.facts import Facts
from channels_core import clock
from channels_core.errors import Invalid

TYPES = ["build.failed", "lint.warning", "lint.error", "moon.full"]
severities = st.sampled_from(list(matcher.SEVERITY_RANK))
words = st.sampled_from(["a", "b"])
facts = st.builds(
    Facts,
    type=st.sampled_from(TYPES),
    severity=severities,
    source=words,
    title=words,
    path=words,
    commit=words,
    labels=st.dictionaries(words, words),
)
matches = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from([*TYPES, "lint.*", "*"]),
        "severity": severities,
        **dict.fromkeys(("source", "title", "path"), words),
        "labels": st.dictionaries(st.sampled_from(["a", "commit"]), words),
    },
)
operators = st.sampled_from(["now", "never", {"every": "5m"}])
agents = st.sampled_from(["now", "queue", "never"])
rule = st.one_of(
    st.fixed_dictionaries({"match": matches, "operator": operators}, optional={"agent": agents}),
    st.fixed_dictionaries({"match": matches, "agent": agents}),
).map(Rule.model_validate)
rules = st.lists(rule, max_size=5)


def route(rules, facts, owner="lead"):
    return matcher.route(matcher.with_defaults(rules), facts, owner, "because")


@given(facts)
def test_the_defaults_notify_both_sides_of_everything(facts):
    routing = route([], facts)
    assert "never" not in (routing.operator, routing.agent)
    assert facts.severity != "critical" or (routing.operator, routing.agent) == ("now", "now")


@given(rules, facts)
def test_each_side_follows_the_first_matching_rule_that_sets_it(rules, facts):
    routing = route(rules, facts)
    fitting = [(n, r) for n, r in matcher.with_defaults(rules) if matcher.matches(r.match, facts)]
    assert (routing.agent_rule, routing.agent) == next((n, r.agent) for n, r in fitting if r.agent)
    assert routing.operator_rule == next(name for name, rule in fitting if rule.operator)
    assert matcher.load_routing(routing.dump()) == routing


@given(rules, facts)
def test_with_no_agent_only_an_explicit_never_for_both_mutes_an_alert(rules, facts):
    routing = route(rules, facts, owner="")
    assert routing.operator != "never" or routing.agent == "never"


@given(matches, facts)
def test_a_match_holds_for_the_same_alert_made_worse(match, facts):
    match, worse = Match.model_validate(match), facts._replace(severity="critical")
    assert matcher.matches(match, worse) or not matcher.matches(match, facts)


@given(st.text(min_size=1, max_size=40).filter(lambda text: "\0" not in text))
def test_any_title_matches_itself(title):
    assert matcher.matches(Match(title=title), Facts("a", "info", title=title))


def test_a_cached_routing_equals_a_fresh_one(shop):
    roster = shop.roster

    @given(rules, st.lists(facts, max_size=10))
    def check(rules, alerts):
        policy = Policy(roster, AlertsSection(rules=rules))
        fresh = [astuple(route(rules, a))[:5] for a in alerts]
        assert [astuple(policy.route(a))[:5] for a in alerts] == fresh

    check()


@given(
    st.sampled_from([datetime(2027, 3, 27, tzinfo=UTC), datetime(2027, 10, 30, tzinfo=UTC)]),
    st.integers(0, 48 * clock.HOUR),
    st.permutations(["02:30", "07:00", "22:00"]),
)
def test_quiet_hours_end_within_a_day_around_a_change_of_clocks(day, offset, times):
    hours = QuietHours(start=times[0], end=times[1], timezone="Europe/Berlin")
    at = int(day.timestamp()) * 1000 + offset
    end = quiet_until(hours, at)
    assert not is_quiet(hours, end)
    assert end == at or is_quiet(hours, end - 1)
    assert end - at <= 25 * clock.HOUR


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ({"rulez": []}, "nearest valid one is 'rules'"),
        ({"rules": [{"match": {"typ": "a"}, "agent": "now"}]}, "rules.0.match.*'type'"),
        ({"rules": [{"operator": {"evry": "1m"}}]}, "rules.0.operator.*'every'"),
        ({"rules": [{"operator": "soon"}]}, "use now, never"),
        ({"rules": [{"match": {"type": "a"}}]}, "a rule needs"),
        ({"rules": [{"operator": "never", "repeat": "1m"}]}, "can repeat"),
        ({"owners": [{"match": {}, "agent": "owner"}]}, "no agent is named 'owner'"),
        ({"quiet_hours": {"start": "1:00", "end": "2:00", "timezone": "Mars"}}, "time zone"),
    ],
)
def test_a_mistake_in_the_team_file_is_named(shop, section, cause):
    with pytest.raises(Invalid, match=cause):
        shop.apply(alerts=section)
