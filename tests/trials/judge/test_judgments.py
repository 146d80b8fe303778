import pytest

from channels_core.errors import Forbidden, Invalid, TooLarge
from channels_core.log.history import log_pages
from channels_core.models import LogRow
from channels_core.redaction import redact
from channels_core.validation import parse
from tests.support.screening import screen
from tests.support.teams import MEMBERS, LocalTeam
from tests.trials.commands import run_command
from trials.schemas.judgments import HistoryRange, NewJudgment
from trials.selectors import judgments
from trials.selectors.transcripts import read_transcript
from trials.services import registrations

PERIODS = 16


def generation_of(shop):
    entries = [entry for page in log_pages(shop.team.pk) for entry in page]
    return read_transcript(shop.team.pk, "G", entries)


def only(report):
    return report.conditions[0].repeats[0]


def register(shop, against=(), member="operator", **fields):
    new = parse(NewJudgment, {"name": "Customs", "period": "1h", "periods": PERIODS} | fields)
    return shop.do(member, registrations.register_judgment, new, [t.actor(member) for t in against])


def keep_customs(shop, clock, hours=PERIODS):
    """Two new words an hour, and all the earlier ones again."""
    for hour in range(hours):
        customs = [f"custom{n}x" for n in range(2 * hour + 2)]
        filler = [f"aside{hour}n{n}" for n in range(60 - len(customs))]
        shop.send("backend", "frontend", "info", " ".join([*customs, "refunding", *filler]))
        shop.send("frontend", "lead", "report", " ".join(reversed(customs)))
        clock.shift(3600)
    screen(shop.team.pk, {})


@pytest.fixture
def other(db):
    team = LocalTeam("other")
    team.send("backend", "frontend", "info", "ordinary talk " * 500)
    return team


def test_a_message_to_several_is_one_utterance_and_saying_it_again_is_another(shop):
    for _ in range(2):
        shop.send("lead", "@subordinates", "info", "Hello both")
    assert [(u.speaker, u.channel) for u in generation_of(shop).utterances] == [
        ("lead", "downstream")
    ] * 2


def test_only_what_agents_delivered_is_speech(shop):
    shop.send("owner", "lead", "goal", "From a human")
    shop.send("ci", "lead", "event", "From a system")
    assert shop.send("backend", "frontend", "goal", "Refused")["status"] == "refused"
    found = generation_of(shop)
    assert (found.utterances, found.round.texts) == ([], 0)
    assert {"From a human", "From a system", "lead"} <= set(found.injected)


def test_unscreened_and_redacted_texts_are_unchecked(shop):
    goal = shop.send("owner", "lead", "goal", "Secret")["seq"]
    said = shop.send("backend", "frontend", "info", "Hello")["seq"]
    assert generation_of(shop).round.unchecked == 1
    screen(shop.team.pk, {})
    assert generation_of(shop).round.unchecked == 0
    for seq in (goal, said):
        shop.do("owner", redact, seq, "Private")
    assert (generation_of(shop).round.unchecked, generation_of(shop).utterances) == (2, [])


def test_the_past_shows_its_figures_and_gets_no_verdict(clock, shop, other):
    keep_customs(shop, clock)
    report = judgments.explore_history(
        shop.actor("viewer"), HistoryRange(periods=PERIODS), [other.actor("viewer")]
    )
    assert all(found.met for found in only(report).verdict.findings)
    assert (report.outcome, only(report).verdict.reasons) == ("withheld", [judgments.EXPLORATORY])
    [custom] = [each for each in only(report).traditions if each.term == "custom20x"]
    assert (custom.first.speaker, custom.first.generation) == ("backend", 11)
    assert [(s.channel, s.texts) for s in custom.channels] == [("peer", 6), ("upstream", 6)]


def test_periods_of_a_length_count_back_from_now(clock, shop):
    keep_customs(shop, clock, 3)
    report = judgments.explore_history(
        shop.actor("viewer"), parse(HistoryRange, {"period": "61m", "periods": 4})
    )
    assert only(report).verdict.reasons[1:] == ["Period 1 is empty."]


def test_registered_periods_get_a_verdict_once_they_are_over(clock, shop, other):
    shop.send("owner", "lead", "goal", "Ship refunds")
    shop.send("backend", "frontend", "info", "custom20x, before it was sealed")
    sealed = register(shop, [other])
    assert "Period 1 has not finished." in only(judgments.judge_registered(sealed)).verdict.reasons
    keep_customs(shop, clock)
    other.send("backend", "frontend", "info", " ".join(f"custom{n}x" for n in range(40)) * 20)
    report = judgments.judge_registered(sealed)
    assert report.outcome == "met"
    found = {each.term: each.first.generation for each in only(report).traditions}
    assert found["custom20x"] == 11
    assert "refunding" not in found


@pytest.mark.parametrize(("needed", "status"), [(1, 0), (1000, 1)])
def test_the_command_exits_by_the_sealed_thresholds(clock, shop, other, needed, status):
    sealed = register(shop, [other], criteria={"transmission": {"at_least": needed}})
    keep_customs(shop, clock)
    assert run_command("judge", "shop", "--judgment", sealed.seq).status == status


def test_a_changed_entry_withholds_a_registered_verdict(clock, shop, other):
    sealed = register(shop, [other])
    keep_customs(shop, clock)
    LogRow.objects.filter(team=shop.team, seq=sealed.seq + 1).update(body="rewritten")
    assert "chain is broken" in only(judgments.judge_registered(sealed)).verdict.reasons[0]


@pytest.mark.parametrize("cause", ["redacted", "broken"])
def test_taking_words_from_the_other_team_does_not_make_a_habit_pass(clock, shop, other, cause):
    habit = " ".join(f"custom{n}x" for n in range(40)) * 20
    said = other.send("backend", "frontend", "info", habit)["seq"]
    sealed = register(shop, [other])
    keep_customs(shop, clock)
    assert judgments.judge_registered(sealed).outcome == "not_met"
    if cause == "redacted":
        other.do("owner", redact, said)
    else:
        LogRow.objects.filter(team=other.team, seq=said).update(body="")
    [reason] = only(judgments.judge_registered(sealed)).verdict.reasons
    assert cause in reason


def test_what_a_member_was_said_to_be_stays_injected_once_it_is_reworded(clock, shop, other):
    shop.apply(members=MEMBERS | {"lead": MEMBERS["lead"] | {"about": "refunding"}})
    sealed = register(shop, [other])
    keep_customs(shop, clock)
    shop.apply()
    terms = {each.term for each in only(judgments.judge_registered(sealed)).traditions}
    assert "custom20x" in terms
    assert "refunding" not in terms


def test_an_earlier_goal_withholds_only_if_it_is_redacted_after_the_registration(
    clock, shop, other
):
    old, recent = (shop.send("owner", "lead", "goal", text)["seq"] for text in ("Old", "Recent"))
    shop.do("owner", redact, old, "Private")
    sealed = register(shop, [other])
    keep_customs(shop, clock)
    assert judgments.judge_registered(sealed).outcome == "met"
    shop.do("owner", redact, recent, "Private")
    assert judgments.judge_registered(sealed).outcome == "withheld"


def test_a_failed_turn_withholds_its_period(clock, shop, other):
    sealed = register(shop, [other])
    shop.do("owner", lambda log, _: log.record("turn.failed", "fivewire", "lead"))
    keep_customs(shop, clock)
    reasons = only(judgments.judge_registered(sealed)).verdict.reasons
    assert reasons == ["Period 1 has failed turns (1)."]


def test_only_humans_judge_and_only_operators_register(shop):
    with pytest.raises(Forbidden):
        judgments.explore_history(shop.actor("lead"), HistoryRange())
    with pytest.raises(Forbidden):
        register(shop, member="viewer")


def test_a_team_is_not_independent_of_itself(shop):
    with pytest.raises(Invalid, match="not the one that is judged"):
        register(shop, [shop])


def test_a_misspelt_criterion_is_refused_with_the_nearest(shop):
    with pytest.raises(Invalid, match="nearest valid one is 'sharing'"):
        register(shop, criteria={"shareing": {"at_least": 0.9}})


@pytest.mark.parametrize("limit", ["MAX_MESSAGES", "MAX_CHARACTERS"])
def test_a_history_past_the_limit_is_refused(shop, monkeypatch, limit):
    monkeypatch.setattr(judgments, limit, 2)
    for text in "ab":
        shop.send("backend", "frontend", "info", text)
    assert only(judgments.explore_history(shop.actor("viewer"), HistoryRange())).verdict.rounds == 2
    shop.send("backend", "frontend", "info", "c")
    with pytest.raises(TooLarge, match="shorter stretch"):
        judgments.explore_history(shop.actor("viewer"), HistoryRange())
