"""The alerts that Fivewire raises itself."""

import pytest

from alerts.services import actions
from alerts.tasks import watch_teams
from channels_core.jobs.queue import schedule_recurring
from channels_core.log.transaction import open_log
from channels_core.messages import receipts
from channels_core.vocabulary import HARNESS, AgentState
from control.schemas import LeaseRequest
from control.services import leases, presence


def record(desk, kind, subject="backend", body="A title"):
    with open_log(desk.team.pk) as log:
        log.record(kind, HARNESS, subject, body=body)
    watch_teams()


def types(desk):
    return [alert["type"] for alert in desk.alerts(status="firing")]


def give_up(desk, agent):
    seq = desk.inbox(agent)[0]["seq"]
    with open_log(desk.team.pk) as log:
        receipts.dead_letter(log, agent, seq)
    watch_teams()
    return seq


def test_a_lost_agent_is_notified_once_and_resolves_when_it_returns(desk):
    schedule_recurring()
    desk.do("backend", presence.declare_state, AgentState.WORKING)
    desk.wait(minutes=6)
    assert (types(desk), len(desk.notified()), desk.needs()) == (["agent.lost"], 1, ["alert"])
    assert desk.bodies("lead")[0].startswith("backend is lost")
    desk.do("backend", presence.declare_state, AgentState.WORKING)
    desk.wait(seconds=5)
    assert (types(desk), desk.needs()) == ([], [])


def test_a_lost_agent_that_an_operator_resolved_stays_resolved(desk):
    desk.do("backend", presence.declare_state, AgentState.WORKING)
    desk.wait(minutes=6)
    watch_teams()
    desk.do("operator", actions.resolve_alert, desk.alerts()[0]["id"])
    watch_teams()
    assert types(desk) == []


def test_an_overdue_correction_waits_once_under_needs_you(desk):
    seq = desk.send("owner", "backend", "correction")["seq"]
    desk.wait(minutes=1)
    watch_teams()
    assert (types(desk), len(desk.notified()), desk.needs()) == (
        ["correction.overdue"],
        1,
        ["overdue"],
    )
    desk.ack("backend", seq)
    watch_teams()
    assert types(desk) == []


def test_the_death_of_an_alerts_own_delivery_raises_nothing(desk):
    desk.send("lead", "backend", "instruction")
    seq = give_up(desk, "backend")
    give_up(desk, "lead")
    assert (types(desk), len(desk.notified())) == (["delivery.dead"], 1)
    desk.do("operator", receipts.retry_delivery, seq)
    watch_teams()
    assert types(desk) == []


def test_a_burst_of_violations_quotes_nothing_and_expires(desk):
    for told in (0, 0, 0, 0, 1, 1):
        desk.send("backend", "frontend", "instruction", "REFUSED TEXT")
        watch_teams()
        assert len(desk.notified()) == told
    [body] = desk.bodies("lead")
    assert "peer_directive" in body
    assert "REFUSED" not in body
    desk.wait(minutes=5)
    watch_teams()
    assert types(desk) == []


@pytest.mark.parametrize("kind", ["lease.conflict", "handoff.timed_out", "budget.low", "loop.held"])
def test_a_record_becomes_an_alert_for_the_operator_alone(desk, kind):
    record(desk, kind, body="{Title}")
    assert (types(desk), desk.notifications()[0]["title"]) == ([kind], "{Title}")
    assert desk.bodies("lead") == desk.bodies("backend") == []


def test_a_later_record_ends_its_own_subjects_alert(desk):
    for kind in ("budget.low", "budget.spent", "loop.held"):
        record(desk, kind)
    record(desk, "budget.restored", "frontend")
    assert types(desk) == ["loop.held", "budget.spent"]
    record(desk, "budget.low")
    assert types(desk) == ["budget.low", "loop.held"]
    record(desk, "budget.restored")
    record(desk, "loop.released")
    assert types(desk) == []


def test_a_conflict_ends_with_the_lease_that_it_was_about(desk):
    held = desk.do("backend", leases.acquire_leases, LeaseRequest(paths=["a.py", "b.py"]))
    desk.do("frontend", leases.acquire_leases, LeaseRequest(paths=["b.py"]))
    for lease, firing in zip(held["leases"], (["lease.conflict"], []), strict=True):
        desk.do("backend", leases.release_leases, lease["id"])
        watch_teams()
        assert types(desk) == firing


def test_an_idle_watch_only_reads(desk, django_assert_max_num_queries):
    watch_teams()
    with django_assert_max_num_queries(4) as captured:
        watch_teams()
    assert all(query["sql"].startswith("SELECT") for query in captured)
