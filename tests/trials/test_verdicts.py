import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels_core.errors import Forbidden, Invalid
from channels_core.models import LogRow
from channels_core.validation import parse
from trials.selectors.registrations import get_registration, list_registrations, log_faults
from trials.services.registrations import register_trial
from trials.studies.plan import require_distinct
from trials.verdicts import Round, Threshold, TrialOutcome, combine_outcomes, decide

CRITERIA = {"errors": Threshold(at_most=2), "reach": Threshold(at_least=1)}
GOOD = {"errors": 0, "reach": 5}
SOUND = Round("Round", texts=3)
rounds = st.builds(
    Round,
    st.just("Round"),
    st.sampled_from([0, 5, 5, 5]),
    st.sampled_from([0, 0, 0, 1]),
    st.sampled_from([0, 0, 0, 2]),
    st.sampled_from([True, True, True, False]),
    st.sampled_from(["", "", "", "The rules were changed."]),
)


def is_sound(each):
    faults = (each.failed_turns, each.unchecked, each.spoiled)
    return each.texts and each.finished and not any(faults)


def judge(listed, values=GOOD, faults=(), **options):
    return decide(CRITERIA, listed, lambda count: values, faults=faults, **options)


@given(st.lists(rounds, max_size=5), st.sampled_from([(), ("The chain is broken.",)]))
def test_good_figures_pass_only_on_whole_data(listed, faults):
    verdict = judge(listed, faults=faults)
    whole = listed and all(map(is_sound, listed)) and not faults
    assert verdict.outcome is (TrialOutcome.MET if whole else TrialOutcome.WITHHELD)
    assert bool(verdict.reasons) != bool(whole)
    assert not verdict.partial


@given(st.lists(rounds, min_size=1, max_size=5))
def test_a_partial_verdict_measures_only_the_rounds_before_the_first_fault(listed):
    measured = []
    verdict = decide(
        CRITERIA, listed, lambda n: measured.append(n) or GOOD, faults=[], partial=True
    )
    if is_sound(listed[0]):
        sound = next((n for n, each in enumerate(listed) if not is_sound(each)), len(listed))
        assert (verdict.outcome, measured) == (TrialOutcome.MET, [sound])
        assert verdict.partial == (sound < len(listed))
    else:
        assert verdict.outcome is TrialOutcome.WITHHELD


@pytest.mark.parametrize(
    ("errors", "reach", "outcome"),
    [
        (2, 1, "met"),
        (3, 1, "not_met"),
        (0, 0, "not_met"),
        (None, 1, "withheld"),
        (None, 0, "not_met"),
    ],
)
def test_each_value_is_held_against_its_threshold(errors, reach, outcome):
    assert judge([SOUND], {"errors": errors, "reach": reach}).outcome == outcome


def test_repeats_pass_only_together():
    met, missed, withheld = judge([SOUND]), judge([SOUND], GOOD | {"errors": 9}), judge([])
    groups = [met, met], [met, missed], [missed, withheld], []
    outcomes = [combine_outcomes(each.outcome for each in some) for some in groups]
    assert outcomes == ["met", "not_met", "withheld", "withheld"]


@pytest.mark.parametrize("given", [{}, {"at_least": 2, "at_most": 1}, {"at_most": "inf"}])
def test_a_threshold_that_decides_nothing_is_refused(given):
    with pytest.raises(Invalid):
        parse(Threshold, given)


def test_conditions_with_the_same_effective_settings_are_refused():
    require_distinct({"a": {"speakers": 1}, "b": {"speakers": 2}})
    with pytest.raises(Invalid, match="'a' and 'c'"):
        require_distinct({"a": {"speakers": 1}, "b": {"speakers": 2}, "c": {"speakers": 1}})


def sealed(shop, name="rules", criteria=CRITERIA, by="owner"):
    return shop.do(by, register_trial, "pilot", name, criteria, {"days": 7})


def test_changed_criteria_are_a_new_registration_that_names_the_old(shop):
    first = sealed(shop)
    other = sealed(shop, "another")
    second = sealed(shop, criteria={"errors": Threshold(at_most=9)})
    assert (first.replaces, other.replaces, second.replaces) == (None, None, first.seq)
    assert list_registrations(shop.team.pk, "pilot") == [second, other, first]
    assert get_registration(shop.team.pk, "pilot", first.seq).criteria == CRITERIA


def test_an_agent_cannot_register(shop):
    with pytest.raises(Forbidden):
        sealed(shop, by="lead")


def test_a_threshold_changed_in_the_database_breaks_the_chain(shop):
    first = sealed(shop)
    assert log_faults(first) == []
    row = LogRow.objects.filter(team_id=shop.team.pk, seq=first.seq)
    row.update(data=row.get().data.replace("2.0", "99.0"))
    assert "chain is broken" in log_faults(first)[0]
