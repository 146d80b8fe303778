import pytest

from agents import selectors
from agents.services import lifecycle
from agents.turns import job
from alerts.services.internal import firing_internal_alerts
from channels_core.errors import Invalid
from channels_core.registry import registry
from control.selectors import team_presence
from tests.support.jobs import run_due
from tests.support.models import (
    Answer,
    RawResponse,
    calls,
    ends,
    gemini_error,
    in_order,
    quota_error,
    says,
)
from tests.support.teams import MEMBERS


def severities(host):
    return list(firing_internal_alerts(host.team.pk).values_list("group__severity", flat=True))


def test_a_cut_off_reply_is_a_failed_turn_and_its_messages_come_again(host, model):
    run = host.run(in_order(says("Half") + Answer("a sen", finish="MAX_TOKENS")))
    assert host.outcomes(run) == [("failed", "cut_off"), ("done", ""), ("done", "")]
    assert (run.status, run.turns, run.failed_turns, host.messages(run)) == ("ended", 3, 1, [])
    assert model.asked[0].body == model.asked[1].body


@pytest.mark.parametrize(
    "answer",
    [Answer(), calls("dance"), calls("send_message", body=7), calls("end_turn", decision="maybe")],
)
def test_three_failed_turns_in_a_row_halt_the_run(host, answer):
    run = host.run(lambda asked: answer)
    assert (run.status, run.turns, run.failed_turns, host.messages(run)) == ("halted", 3, 3, [])
    assert severities(host) == ["error"]


def test_arguments_that_are_not_json_go_back_to_the_model(host, model):
    run = host.run(in_order(Answer(calls=[("send_message", '{"body": ')])), model="openai:local")
    assert model.asked[1].results[0]["detail"] == "The arguments must be a JSON object."
    assert (run.status, run.failed_turns) == ("ended", 1)


@pytest.mark.parametrize("name", ["gemini-4-hydrogen", "openai:local"])
def test_an_impossible_count_of_tokens_does_not_cost_the_reply(host, name):
    reply = {
        "candidates": [{"content": {"parts": [{"text": "Hi"}]}}],
        "usageMetadata": {"promptTokenCount": -9, "candidatesTokenCount": 2},
        "choices": [{"message": {"content": "Hi"}}],
        "usage": {"prompt_tokens": -9, "completion_tokens": 2},
    }
    run = host.run(lambda asked: RawResponse(200, reply), model=name, max_turns=1)
    assert (run.failed_turns, run.tokens, host.messages(run)[0][-1]) == (0, 2, "Hi")


def test_a_rate_limit_is_retried_after_the_delay_given(host, model, clock):
    run = host.run(in_order(quota_error("PerMinute", delay="20s")))
    clock.shift(19)
    assert "Trying again in 20 s" in host.take_turns(run).reason
    assert len(model.asked) == 1
    clock.shift(1)
    run = host.take_turns(run)
    assert (run.status, run.turns, run.failed_turns) == ("ended", 2, 0)
    assert host.outcomes(run)[0] == ("retried", "rate_limit")


def test_a_server_that_stays_down_halts_the_run_within_bounds(host, model, clock):
    run = host.run(lambda asked: gemini_error(503, "Overloaded"))
    for _ in range(15):
        clock.shift(4)
        run = host.take_turns(run)
    assert (run.status, run.failed_turns, len(model.asked)) == ("halted", 3, 12)


def test_a_daily_quota_halts_every_run_on_the_key_with_one_alert(host, model, clock):
    elsewhere = type(host)("studio")
    first = host.run(in_order(quota_error("PerMinute", delay="60s")))
    model.script = in_order(
        quota_error("PerMinute", delay="60s"), quota_error("PerMinute", delay="60s")
    )
    foreign, local = (
        host.take_turns(elsewhere.start()),
        host.take_turns(host.start(model="openai:local")),
    )
    second = host.run(in_order(quota_error("PerDay")))
    runs = [host.take_turns(run) for run in (first, second, foreign, local)]
    assert [run.status for run in runs] == ["halted", "halted", "halted", "running"]
    assert severities(host) == severities(elsewhere) == ["critical"]
    clock.shift(3600)
    run_due()
    assert not any(each.lost for each in team_presence(host.roster).values())

    host.do("operator", lifecycle.resume_run, second.pk)
    assert host.take_turns(second).status == "ended"
    assert (host.take_turns(first).status, severities(host)) == ("halted", [])


def test_without_a_key_no_run_starts(host, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    with pytest.raises(Invalid, match="GEMINI_API_KEY"):
        host.start()
    assert selectors.list_runs(host.roster, host.actor("owner"), limit=5) == []


def test_a_team_file_that_drops_a_runs_members_halts_it_until_resumed(host):
    drop = host.during_first_call(lambda asked: host.apply(members=MEMBERS), lambda asked: ends())
    run = host.run(drop)
    assert (run.status, host.outcomes(run)) == ("halted", [("discarded", "")])
    host.do("operator", lifecycle.resume_run, run.pk)
    assert host.take_turns(run).status == "ended"


def test_a_worker_that_was_taken_over_commits_nothing(host, model):
    model.script = host.during_first_call(
        lambda asked: job.take_turns(host.team.pk, run.pk),
        lambda asked: says(f"Call {model.asked.index(asked)}") + ends(),
    )
    run = host.start()
    run = host.take_turns(run)
    assert host.outcomes(run) == [("retried", "interrupted"), ("done", ""), ("done", "")]
    assert [body for *_, body in host.messages(run)] == ["Call 1", "Call 2"]


def test_an_error_while_committing_halts_the_run_and_keeps_nothing_of_the_turn(host, monkeypatch):
    def listener(log, run):
        if run.status == "ended":
            raise Invalid("A listener's fault")

    monkeypatch.setattr(registry(), "on_run_finished", [listener])
    run = host.run(lambda asked: says("Done") + ends(), pattern="handoff")
    assert (run.status, host.outcomes(run), host.messages(run)) == (
        "halted",
        [("failed", "internal")],
        [],
    )


@pytest.mark.parametrize(
    ("fault", "spared"),
    [
        (quota_error("PerDay", message="limit: 0, model: pro"), True),
        (gemini_error(403, "The project does not have access to this model."), True),
        (gemini_error(403, "Consumer has been suspended."), False),
    ],
)
def test_an_error_of_one_model_halts_only_the_runs_that_use_it(host, model, clock, fault, spared):
    elsewhere = type(host)("studio")
    model.script = lambda asked: quota_error("PerMinute", delay="60s")
    waiting = [
        host.take_turns(team.start(models=models))
        for team in (host, elsewhere)
        for models in (["flash", "pro"], ["flash", "flash"])
    ]
    first = host.run(lambda asked: fault, model="pro")
    other = "running" if spared else "halted"
    assert [host.take_turns(run).status for run in waiting] == ["halted", other, "halted", other]
    assert severities(host) == severities(elsewhere) == ["critical"]
    host.do("operator", lifecycle.resume_run, first.pk)
    assert severities(host) == []
