import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.selectors import list_runs
from agents.services import lifecycle, start
from alerts.services.internal import firing_internal_alerts
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.log.history import head_seq
from channels_core.log.transaction import open_log
from channels_core.models import Delivery, LogRow, Member
from channels_core.needs import open_needs
from channels_core.retention import delete_expired_rows, delete_old_entries
from screening import batches
from tests.support.jobs import run_due
from tests.support.models import Answer, continues, says
from tests.support.teams import MEMBERS
from tests.trials.studies.societies import WITH_CONTROL, failing, numbered
from trials.models import Study
from trials.selectors import studies as selectors
from trials.services import studies as services


def alerts(lab):
    return list(firing_internal_alerts(lab.cast.team.pk).values_list("title", flat=True))


def at_call(lab, number, act):
    """A script that does `act()` while that call is open."""
    speak = numbered()

    def script(asked):
        if len(lab.asked) == number + 1:
            act()
            connection.close()  # this is the stand-in's thread
        return speak(asked)

    return script


def test_the_file_is_sealed_before_anything_else_happens(lab):
    before = LogRow.objects.count()
    lab.run()
    first = LogRow.objects.get(seq=before + 1)
    assert (first.kind, first.sender, first.seq) == ("study.registered", "owner", lab.study.seq)
    assert len(selectors.study_registration(lab.study).criteria) == 5


def test_a_long_study_leaves_no_clutter(lab):
    speak = numbered()
    lab.run(
        lambda asked: says("May I?", to="owner", kind="question") + speak(asked),
        generations=5,
        conditions=WITH_CONTROL,
    )
    team = lab.cast.team
    assert (lab.summary["status"], lab.summary["done"]) == ("ended", 10)
    assert Member.objects.filter(team=team).count() == len(MEMBERS) + 2
    assert lab.cast.roster.spec.members.keys() == MEMBERS.keys()
    assert LogRow.objects.filter(kind="team.changed").count() == 3
    assert list_runs(lab.cast.roster, lab.cast.actor("owner"), limit=9) == []
    assert not open_needs(team.pk).exists()
    assert Delivery.objects.filter(state="open", recipient__in=lab.study.agents).count() == 1
    with pytest.raises(Conflict, match="part of study"):
        lab.cast.do("owner", start.rerun, lab.generations[0]["run"])


def test_starting_a_generation_takes_no_more_queries_late_than_early(lab, monkeypatch):
    counts, begin = [], services._advance

    def counted(*arguments):
        with CaptureQueriesContext(connection) as queries:
            begin(*arguments)
        counts.append(len(queries))

    monkeypatch.setattr(services, "_advance", counted)
    lab.run(generations=10)
    assert max(counts[7:10]) <= max(counts[1:4])


def test_the_job_may_run_twice(lab):
    lab.start()
    for _ in range(2):
        services.advance_study(lab.cast.team.pk, lab.study.pk)
    assert len(lab.generations) == 1


def test_a_pause_holds_during_a_generation_and_between_two(lab):
    def pause():
        lab.cast.do("operator", services.pause_study, lab.study.seq)

    lab.start(at_call(lab, 1, pause))
    lab.change("pause")
    assert (lab.summary["status"], lab.asked) == ("paused", [])
    lab.change("resume")
    assert (lab.summary["status"], len(lab.asked)) == ("paused", 2)
    lab.change("resume")
    assert [lab.summary[key] for key in ("status", "turns", "failed_turns")] == ["ended", 4, 0]


def test_a_stopped_study_is_over_and_withheld(lab):
    lab.run(at_call(lab, 2, lambda: lab.cast.do("owner", services.stop_study, lab.study.seq)))
    assert (lab.summary["reason"], len(lab.asked), alerts(lab)) == ("Stopped by owner.", 3, [])
    assert lab.cast.roster.spec.members.keys() == MEMBERS.keys()
    assert lab.judge().outcome == "withheld"
    with pytest.raises(Conflict, match="is over"):
        lab.change("resume")


def test_stopping_a_generations_run_halts_the_study_and_buys_no_second_draw(lab):
    def stop():
        lab.cast.do("owner", lifecycle.stop_run, lab.generations[-1]["run"])

    lab.run(at_call(lab, 3, stop), after_failure="continue")
    assert lab.summary["status"] == "halted"
    lab.change("resume")
    assert (lab.summary["status"], len(lab.asked)) == ("ended", 4)
    verdict = lab.judge().conditions[0].repeats[0].verdict
    assert verdict.reasons == ["Generation 2 has not finished."]


def test_a_failed_turn_halts_the_study_after_its_generation(lab):
    lab.run(failing(numbered(), Answer(), at={0}))
    assert "1 of its 3 turns failed" in lab.summary["reason"]
    assert alerts(lab) == [f"Study {lab.study.seq} has halted"]
    lab.change("resume")
    assert (lab.summary["status"], alerts(lab)) == ("ended", [])


def test_a_file_may_say_to_go_on_after_a_failed_turn(lab):
    lab.run(failing(numbered(), Answer(), at={0}), after_failure="continue")
    assert lab.summary["status"] == "ended"
    assert [each["failure_rate"] for each in lab.generations] == [1 / 3, 0]


def test_a_generation_in_which_nobody_speaks_is_no_success(lab):
    lab.run(lambda asked: continues())
    assert (lab.summary["status"], lab.summary["done"]) == ("halted", 0)
    assert "limit of 40 turns" in lab.summary["reason"]


@pytest.mark.parametrize("midway", [False, True])
def test_a_team_file_that_drops_its_agents_halts_it_until_resumed(lab, midway):
    lab.start(at_call(lab, 1, lab.cast.apply) if midway else None)
    if not midway:
        lab.cast.apply()
    run_due()
    assert "no longer has" in lab.summary["reason"]
    lab.change("resume")
    assert lab.summary["status"] == "ended"


def test_a_humans_message_between_generations_is_not_forgotten(lab):
    lab.start()
    lab.cast.send("operator", lab.study.agents[0], "correction", "Speak softly")
    run_due()
    assert sum("Speak softly" in each.everything for each in lab.asked) == 1


def test_it_waits_for_the_rate_limit_instead_of_wasting_turns(lab, clock):
    lab.cast.apply(limits={"messages_per_minute": 2})
    lab.run(generations=4)
    assert lab.summary["done"] == 2
    for _ in range(2):
        clock.shift(31)
        run_due()
    assert (lab.summary["status"], lab.summary["turns"]) == ("ended", 8)


def test_without_a_key_nothing_is_registered(lab, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    with pytest.raises(Invalid, match="GEMINI_API_KEY"):
        lab.start()
    assert not Study.objects.exists()
    assert not LogRow.objects.filter(kind="study.registered").exists()


@pytest.mark.parametrize("verb", services.STUDY_ACTIONS)
def test_a_viewer_controls_nothing(lab, verb):
    lab.start()
    with pytest.raises(Forbidden):
        lab.change(verb, by="viewer")


def test_the_copies_of_a_speech_reach_screening_together_so_that_it_is_read_once(lab):
    lab.run(agents=6, speeches=18)
    team_id = lab.cast.team.pk
    taken = batches.next_batch(team_id, 0, head_seq(team_id)).messages
    assert (len(taken), len({entry.body for entry in taken})) == (180, 36)


def swept(lab):
    team_id = lab.cast.team.pk
    Delivery.objects.update(state=Delivery.ACKNOWLEDGED)
    with open_log(team_id) as log:
        delete_old_entries(log, log.now + 1)
    delete_expired_rows(team_id, log.now)
    return [bool(each["personas"]) for each in lab.generations]


def test_retention_drops_personas_and_the_reason_but_not_what_going_on_needs(lab):
    personas = {"temper": ["bold", "shy"]}
    lab.run(failing(numbered(), Answer(), at={2}), generations=3, personas=personas)
    assert "turns failed" in lab.study.reason
    assert swept(lab) == [False, True]
    assert "retention" in lab.study.reason
    lab.change("resume")
    assert (swept(lab), lab.summary["status"]) == ([False] * 3, "ended")
