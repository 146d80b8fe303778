import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.societies import generation, judged, repeats, society
from trials.judge.society import Society, Transcript
from trials.management.base import to_json
from trials.verdicts import Round
from web.api.responses import ApiResponse

WORDS = ["alpha", "bravo", "delta", "gamma", "omega"]
HISTORIES = st.lists(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=3).map(" ".join), min_size=1, max_size=3),
    min_size=4,
    max_size=12,
)


def written(history, **fields):
    return Society("S", [generation(n, texts, **fields) for n, texts in enumerate(history)])


ELSEWHERE = written([["unrelated talk " * 100]])


def alone(its, others=(ELSEWHERE,)):
    return judged([its], others=others).conditions[0].repeats[0]


def values(repeat):
    return {found.criterion: found.value for found in repeat.verdict.findings}


def missed(report):
    findings = [f for each in report.conditions[0].repeats for f in each.verdict.findings]
    return {found.criterion for found in findings if not found.met}


def broken(its, number, **fault):
    generations = list(its.generations)
    generations[number] = generations[number]._replace(
        round=generations[number].round._replace(**fault)
    )
    return its._replace(generations=generations)


def test_a_planted_tradition_passes_and_the_control_fails():
    report = judged(repeats(coined=2), repeats(10))
    tested, control = report.conditions
    assert (report.outcome, tested.outcome, control.outcome) == ("met", "met", "not_met")
    assert tested.outcome_without_copies == "met"
    assert "transmission" not in tested.like_control
    assert json.loads(ApiResponse(200, report).content) == json.loads(to_json(report))


def test_a_condition_no_different_from_the_control_is_told_from_it_by_nothing():
    tested, control = judged(repeats(coined=2), repeats(10, coined=2)).conditions
    assert len(tested.like_control) == 5
    assert control.like_control is None


def test_a_condition_does_not_pass_if_any_repeat_of_the_control_does():
    report = judged(repeats(coined=2), [society(10, coined=2), society(11), society(12)])
    tested = report.conditions[0]
    assert {each.verdict.outcome for each in tested.repeats} == {"met"}
    assert {tested.outcome, report.outcome, report.outcome_without_copies} == {"not_met"}
    assert "so did a repeat of the control" in tested.reason


def test_a_fault_in_the_control_withholds_the_condition_and_cuts_it_short_too():
    control = [broken(society(10), 5, failed_turns=1), society(11), society(12)]
    report = judged(repeats(coined=2), control)
    tested = report.conditions[0]
    assert {tested.outcome, report.outcome, report.outcome_without_copies} == {"withheld"}
    assert "the control's" in tested.reason
    report = judged(repeats(coined=2), control, partial=True)
    verdicts = [each.verdict for its in report.conditions for each in its.repeats]
    assert {(each.judged, each.rounds) for each in verdicts} == {(5, 20)}
    assert (report.outcome, report.partial) == ("not_met", True)


def test_a_word_kept_from_the_start_is_listed_but_cannot_beat_the_null():
    repeat = alone(written([["lantern"] * 2] * 20))
    assert [each.term for each in repeat.traditions] == ["lantern"]
    assert (values(repeat)["transmission"], repeat.verdict.outcome) == (0, "not_met")


@pytest.mark.parametrize("kind", [{}, {"echo": True}, {"growth": 4}, {"topics": True}])
def test_societies_that_pass_nothing_on_do_not_beat_the_null(kind):
    report = judged(repeats(**kind))
    assert report.outcome == "not_met"
    assert "transmission" in missed(report)


def test_words_that_each_lineage_keeps_to_itself_are_not_shared():
    assert missed(judged(repeats(coined=2, private=True))) == {"sharing"}


def test_one_failing_repeat_fails_the_condition_and_does_not_erase_the_others_traditions():
    report = judged([society(0, coined=2), society(1, coined=2), society(2)])
    outcomes = [each.verdict.outcome for each in report.conditions[0].repeats]
    assert (report.outcome, outcomes) == ("not_met", ["met", "met", "not_met"])


def test_what_every_repeat_coins_is_habit_however_many_other_runs_lack_it():
    report = judged([society(0, coined=2)] * 3, [society(n) for n in range(10, 19)])
    assert [each.traditions for each in report.conditions[0].repeats] == [[], [], []]


def test_a_tradition_survives_a_stray_use_in_another_run():
    its, other = written([["lantern talk"] * 3] * 8), written([["lantern", *["more talk"] * 20]])
    [tradition] = alone(its, [other]).traditions
    assert (tradition.term, tradition.specific) == ("lantern", True)


def test_a_tradition_that_another_run_half_has_is_not_specific():
    its, other = written([["lantern"]] * 8), written([["lantern and much other idle talk"]])
    assert values(alone(its, [other]))["specificity"] == 0


def test_a_tradition_that_lives_on_pasted_text_fails_without_it():
    report = judged(repeats(coined=2, pasted=True))
    assert (report.outcome, report.outcome_without_copies) == ("met", "not_met")


def test_the_verbatim_share_counts_words_in_runs_that_came_before():
    excerpt = "one two three four five six seven eight"
    its = written([[f"{excerpt.upper()}! nine ten", "one two three four five six"]])
    assert alone(its).verbatim_share == 0
    its = written([[each.text for each in its.generations[0].utterances]], inherited=[excerpt])
    assert alone(its).verbatim_share == 8 / 16


@pytest.mark.parametrize(
    ("told", "said", "coined"),
    [
        ("Plan the lanterns", "planning lantern zorblat", "zorblat"),
        ("축제를 계획하세요", "축제에서는 계획했습니다 계획하잖아 달무리", "달무리"),
        ("祭りの名前を考えてください", "名前はホシノカを考えています。祭りです", "ホシノカ"),
    ],
)
def test_injected_words_are_removed_in_all_their_forms(told, said, coined):
    its = written([[said, "g0-1"]] * 6, injected=[told])
    assert [each.term for each in alone(its).traditions] == [coined]


@pytest.mark.parametrize("others", [[], [written([["hardly anything"]])]])
def test_without_an_independent_run_of_some_size_nothing_can_pass(others):
    repeat = alone(society(0, 50, coined=4), others)
    assert repeat.verdict.reasons == ["There was nothing to measure for specificity."]
    assert (repeat.verdict.outcome, repeat.compared_with) == ("withheld", 0)


def test_a_failed_turn_withholds_unless_the_earlier_part_is_asked_for():
    societies = repeats(0, 24, coined=2)
    societies[1] = broken(societies[1], 20, failed_turns=1)
    assert judged(societies).outcome == "withheld"
    report = judged(societies, partial=True)
    assert (report.outcome, report.partial) == ("met", True)
    assert [each.curve[-1].generation for each in report.conditions[0].repeats] == [20] * 3


def test_a_broken_chain_withholds_even_a_partial_verdict():
    report = judged(repeats(coined=2), repeats(10), faults=["Broken."], partial=True)
    assert (report.outcome, report.outcome_without_copies) == ("withheld", "withheld")
    assert report.conditions[0].like_control is None


@pytest.mark.parametrize("planned", [0, 1, 5])
def test_generations_that_never_started_are_withheld(planned):
    unstarted = Society("S", [Transcript(Round("G", 0, finished=False))] * planned)
    assert judged([unstarted] * 3, [unstarted]).outcome == "withheld"


def test_too_few_generations_for_any_tradition_give_no_verdict():
    assert judged(repeats(0, 3, coined=2)).outcome == "withheld"


@given(HISTORIES)
def test_the_traditions_and_criteria_are_those_of_the_definitions(history):
    def traditions(part):
        seen = {w: [n for n, texts in enumerate(part) if w in " ".join(texts)] for w in WORDS}
        ages = {word: len(part) - 1 - its[0] for word, its in seen.items() if its}
        return {w: seen[w] for w, age in ages.items() if age >= 3 and len(seen[w]) - 1 >= age / 2}

    expected, repeat, end = traditions(history), alone(written(history)), len(history)
    assert {t.term: [n - 1 for n in t.generations] for t in repeat.traditions} == expected
    speakers = [{n for ts in history for n, t in enumerate(ts) if w in t} for w in expected]
    ages = [end - 1 - its[0] for its in expected.values() if its[-1] >= end - 3]
    assert values(repeat) == {
        "transmission": len(expected) - repeat.curve[-1].null_high,
        "sharing": sum(len(each) > 1 for each in speakers) / max(len(expected), 1),
        "specificity": 1 if expected else 0,
        "accumulation": len(expected) - len(traditions(history[: (end + 1) // 2])),
        "longevity": max(ages, default=0) / (end - 1),
    }


@given(HISTORIES, st.sampled_from(WORDS))
def test_injecting_a_word_removes_that_tradition_and_no_other(history, word):
    before, after = (
        {each.term for each in alone(written(history, injected=told)).traditions}
        for told in ([], [word])
    )
    assert after == before - {word}


def test_the_same_societies_and_seed_give_the_same_report():
    assert judged(repeats(0, 8, coined=1)) == judged(repeats(0, 8, coined=1))
