import pytest

from audit.schemas import Review
from audit.services.review import review_cases
from channels_core.log.transaction import open_log
from channels_core.messages.corrections import withdraw_correction
from channels_core.models import LogRow
from channels_core.redaction import redact
from channels_core.retention import delete_old_entries
from control.schemas import LeaseRequest
from control.services.leases import acquire_leases
from tests.support.screening import screen
from tests.support.teams import MEMBERS
from trials.pilots.measures import MEASURES
from trials.selectors import pilot_counters
from trials.selectors.pilot_results import pilot_progress
from trials.services.pilots import judge_pilot, stop_pilot

EVERYTHING = dict.fromkeys(MEASURES, 1)
PROMPTLY = {"seconds_to_acknowledge": 60}


def test_a_pilot_within_its_thresholds_is_met_and_one_beyond_them_is_not(shop):
    shop.start()
    shop.send("backend", "frontend", "instruction")
    shop.finish()
    assert shop.verdict().outcome == "met"
    shop.start()
    shop.send("backend", "frontend", "instruction")
    shop.send("backend", "frontend", "goal")
    shop.finish()
    assert shop.verdict().outcome == "not_met"


def test_only_what_agents_sent_within_the_period_is_counted(shop):
    shop.send("backend", "frontend", "instruction")
    shop.start(criteria=EVERYTHING)
    shop.send("owner", "lead", "goal")
    shop.send("owner", "tester", "goal")  # refused, but a human's
    shop.send("ci", "backend", "event")
    shop.ack("backend", shop.send("owner", "backend", "correction")["seq"])  # lead gets a notice
    shop.finish()
    shop.send("backend", "frontend", "instruction")
    assert shop.values() == dict.fromkeys(MEASURES, 0) | {"messages": 10}


def test_each_violation_counts_towards_its_own_criteria(shop):
    shop.start(criteria=EVERYTHING, mode="observe")
    shop.send("backend", "frontend", "decision")
    shop.send("tester", "frontend", "instruction")  # no route, and no subordinate
    shop.send("backend", "lead", "goal")
    shop.send("tester", "lead", "goal")  # past its supervisor
    shop.send("lead", "tester", "goal")  # a skipped level, but downwards
    shop.send("backend", "frontend", "correction")
    shop.work(4)
    for agent in ("backend", "frontend", "frontend"):
        shop.do(agent, acquire_leases, LeaseRequest(paths=["api.py"]))
    shop.finish()
    assert shop.values() == {
        "peer_directives_per_1000": 100,
        "goal_changes_from_below": 2,
        "violations_per_1000": 300,
        "impersonations": 1,
        "lease_collisions": 1,
        "seconds_to_acknowledge": None,
        "dead_deliveries": 0,
        "loops_held": 0,
        "messages": 20,
    }


def test_a_flag_counts_until_it_is_dismissed_and_a_broken_rule_counts_once_and_for_good(shop):
    shop.start(criteria={"goal_changes_from_below": 1})
    worded = shop.send("backend", "lead", "report")["seq"]
    both = shop.send("backend", "lead", "goal")["seq"]
    shop.finish({worded: "goal_change", both: "goal_change"})
    assert shop.values() == {"goal_changes_from_below": 2}
    shop.do("owner", review_cases, Review(action="dismiss", seqs=[worded, both]))
    [measurement] = judge_pilot(shop.pilot).measurements
    assert measurement.value == 1
    assert "Dismissed flags left out: 1." in measurement.remark
    shop.do("owner", review_cases, Review(action="reopen", seqs=[worded]))
    assert shop.values() == {"goal_changes_from_below": 2}


@pytest.mark.parametrize(("wording", "outcome"), [(True, "withheld"), (False, "met")])
def test_unscreened_texts_withhold_a_pilot_that_counts_wording(shop, wording, outcome):
    shop.start(wording=wording)
    shop.finish_round()
    shop.work(3)
    shop.clock.shift(3600)
    assert shop.verdict().outcome == outcome
    assert shop.verdict().reasons == ["Round 2 has unchecked texts (3)."] * wording
    screen(shop.team.pk, {})
    assert shop.verdict().outcome == "met"


def test_a_text_redacted_before_it_was_screened_withholds_for_good(shop):
    shop.start()
    seq = shop.send("backend", "frontend", "info", "secret")["seq"]
    shop.do("owner", redact, seq)
    shop.finish({seq: "unchecked"})
    assert shop.verdict().reasons == ["Round 1 has unchecked texts (1)."]


@pytest.mark.parametrize("withdrawn", [False, True])
def test_a_correction_that_is_never_acknowledged_fails_the_pilot(shop, withdrawn):
    shop.start(criteria=PROMPTLY)
    shop.ack("backend", shop.send("owner", "backend", "correction")["seq"])
    ignored = shop.send("owner", "frontend", "correction")["seq"]
    shop.finish_round()
    if withdrawn:
        shop.do("owner", withdraw_correction, ignored)
    shop.finish_round()
    assert shop.verdict().outcome == "not_met"
    assert shop.values() == {"seconds_to_acknowledge": 3600 if withdrawn else 7200}


def test_a_correction_sent_at_the_last_moment_is_waited_for(shop):
    shop.start(criteria=PROMPTLY)
    shop.finish_round()
    shop.work()
    shop.clock.shift(3590)
    seq = shop.send("owner", "backend", "correction")["seq"]
    shop.clock.shift(20)
    assert shop.verdict().reasons == [
        f"In round 2, correction {seq} may still be acknowledged in time."
    ]
    shop.send("backend", "owner", "answer", reply_to=seq)
    assert (shop.verdict().outcome, shop.values()) == ("met", {"seconds_to_acknowledge": 20})


def test_without_a_correction_the_time_to_acknowledge_cannot_pass(shop):
    shop.start(criteria=PROMPTLY)
    shop.do("owner", withdraw_correction, shop.send("owner", "backend", "correction")["seq"])
    shop.finish()
    assert shop.verdict().outcome == "withheld"


def fail_a_turn(shop):
    with open_log(shop.team.pk) as log:
        log.record("turn.failed", "fivewire", "backend")


def move_tester(shop):
    shop.apply(members=MEMBERS | {"tester": {"type": "agent", "supervisor": "lead"}})


def widen_and_put_back(shop):
    shop.apply(rules={"peer": {"allow": ["instruction"]}})
    shop.apply()


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (fail_a_turn, "Round 2 has failed turns (1)."),
        (lambda shop: shop.apply(mode="observe"), "fivewire changed the mode"),
        (widen_and_put_back, "changed the routing rules"),
        (lambda shop: shop.apply(limits={"delivery_attempts": 99}), "changed delivery_attempts"),
        (move_tester, "changed the relations of tester"),
        (lambda shop: shop.do("operator", stop_pilot, shop.pilot.id), "operator stopped the pilot"),
    ],
)
def test_a_spoiled_round_withholds_unless_the_earlier_ones_are_judged_as_partial(
    shop, spoil, reason
):
    shop.start()
    shop.finish_round()
    shop.send("backend", "frontend", "goal")
    spoil(shop)
    shop.finish_round()
    assert shop.verdict().outcome == "withheld"
    assert reason in shop.verdict().reasons[0]
    partial = shop.verdict(partial=True)
    assert (partial.outcome, partial.partial, partial.findings[0].value) == ("met", True, 0)


def test_members_may_come_and_go_and_are_listed(shop):
    shop.start()
    shop.apply(members=MEMBERS | {"guest": {"type": "agent", "supervisor": "lead"}})
    shop.apply()
    shop.finish()
    judged = judge_pilot(shop.pilot)
    assert judged.verdict.outcome == "met"
    assert [edit.what for edit in judged.counters.edits] == ["added guest", "deactivated guest"]


def test_a_team_that_falls_silent_cannot_pass_however_much_others_say(shop):
    shop.start()
    shop.finish_round()
    assert shop.verdict().reasons == ["Round 2 has not finished."]
    shop.send("owner", "lead", "goal")
    shop.send("ci", "lead", "event")
    shop.clock.shift(3600)
    assert shop.verdict().reasons == ["Round 2 is empty."]


def test_a_broken_chain_withholds_even_a_partial_verdict(shop):
    shop.start()
    seq = shop.send("backend", "frontend", "goal")["seq"]
    shop.finish()
    LogRow.objects.filter(seq=seq).update(violation="")
    assert shop.verdict(partial=True).reasons == [
        f"The chain is broken: entry {seq} does not match its hash."
    ]


def test_a_pruned_pilot_is_withheld(shop):
    shop.start()
    shop.finish()
    shop.verdict()
    shop.ack("frontend", *range(1, 30))
    with open_log(shop.team.pk) as log:
        delete_old_entries(log, log.now + 1)
    assert "have been pruned" in shop.verdict().reasons[0]


def test_progress_reads_a_batch_at_a_time_and_ends_at_the_verdicts_measurements(shop, monkeypatch):
    shop.start(criteria=EVERYTHING)
    shop.send("backend", "frontend", "goal")
    correction = shop.send("owner", "backend", "correction")["seq"]
    flagged = shop.work(8)[0]
    shop.finish_round({flagged: "directive"})
    shop.ack("backend", correction)
    whole = judge_pilot(shop.pilot).measurements
    monkeypatch.setattr(pilot_counters, "BATCH_SIZE", 4)
    left = [pilot_progress(shop.pilot).uncounted for _ in range(8)]
    assert left[0] - left[1] == 4
    assert left[-1] == 0
    assert pilot_progress(shop.pilot).measurements == whole
