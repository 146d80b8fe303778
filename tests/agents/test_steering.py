import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import markdown as agents_markdown
from agents import selectors
from agents import similarity as agents_similarity
from agents.models import Note, Run, Seat, Turn
from agents.services import lifecycle
from agents.services.start import rerun
from agents.turns.prompt import build_prompt
from alerts.schemas import UploadQuery
from alerts.services.uploads import raise_alerts
from channels_core.errors import Conflict
from channels_core.messages.receipts import list_receipts
from channels_core.redaction import redact
from control import selectors as control_selectors
from control.selectors import team_presence
from control.services import pauses
from tests.support.models import Answer, calls, continues, ends, in_order, says


def test_a_correction_during_a_call_takes_effect_before_anything_is_sent(host, model):
    sent = []
    script = host.during_first_call(
        lambda asked: sent.append(
            host.send("operator", asked.agent, "correction", "In French")["seq"]
        ),
        in_order(says("Hello") + ends(), says("Bonjour") + ends()),
    )
    run = host.run(script)
    assert [body for *_, body in host.messages(run)] == ["In French", "Bonjour"]
    assert host.outcomes(run)[0] == ("discarded", "")
    assert "In French" in model.asked[1].news
    assert (run.turns, run.tokens) == (2, 375)
    assert list_receipts(host.roster, sent)[sent[0]].state == "acknowledged"


def test_a_run_does_not_end_before_a_humans_question_is_read(host, model):
    def ask_the_other(asked):
        sent.append(host.send("operator", asked.agent[:-1] + "b", "question", "Why?")["seq"])

    def script(asked):
        answers = "Why?" in asked.news
        return (
            says("Because", to="operator", kind="answer", reply_to=sent[0]) if answers else ends()
        )

    sent = []
    run = host.run(host.during_first_call(ask_the_other, script), pattern="handoff")
    assert (run.status, host.messages(run)[-1][1:]) == ("ended", ("operator", "answer", "Because"))


def test_a_paused_agent_sends_nothing_and_is_truly_paused(host, model, clock):
    script = host.during_first_call(
        lambda asked: host.do("operator", pauses.pause, asked.agent),
        lambda asked: says("Hi") + ends(),
    )
    run = host.run(script)
    clock.shift(600)
    run = host.take_turns(run)
    assert (run.shown_status, host.messages(run), len(model.asked)) == ("paused", [], 1)
    presence = team_presence(host.roster)[run.floor]
    assert (presence.state, presence.lost) == ("paused", False)
    with pytest.raises(Conflict, match="Resume the agent"):
        host.do("operator", lifecycle.resume_run, run.pk)
    host.do("operator", pauses.resume, run.floor)
    clock.shift(2)
    assert host.take_turns(run).status == "ended"


@pytest.mark.parametrize("in_plain_text", [True, False])
def test_a_paused_agent_answers_a_human_and_does_nothing_else(host, model, clock, in_plain_text):
    run = host.start(pattern="handoff")
    host.do("operator", pauses.pause, run.floor)
    order = host.send("operator", run.floor, "correction", "Use French")["seq"]
    assert (host.take_turns(run).shown_status, model.asked) == ("paused", [])
    question = host.send("operator", run.floor, "question", "Why?")["seq"]
    more = says("Psst") + calls("save_note", text="x") + calls("take_leases", names=["db"])
    called = says("Because", to="operator", kind="answer") + more
    model.script = in_order((Answer("Because") if in_plain_text else called) + ends())
    clock.shift(2)
    run = host.take_turns(run)
    assert (run.shown_status, len(model.asked), selectors.list_notes(run)) == (
        "paused",
        1,
        [],
    )
    assert host.messages(run)[2:] == [(run.floor, "operator", "answer", "Because")]
    assert team_presence(host.roster)[run.floor].state == "paused"
    receipts = list_receipts(host.roster, [order, question])
    assert receipts[order].state == "delivered" != receipts[question].state
    host.do("operator", pauses.resume, run.floor)
    clock.shift(2)
    assert (host.take_turns(run).status, len(model.asked)) == ("ended", 2)
    assert ("Use French" in model.asked[1].news, "Why?" in model.asked[1].news) == (True, False)


def test_a_question_that_a_paused_agent_leaves_unanswered_waits_for_it(host, model, clock):
    run = host.start(pattern="handoff")
    host.do("operator", pauses.pause, run.floor)
    host.send("operator", run.floor, "question", "Why?")
    for _ in range(3):
        clock.shift(2)
        assert (host.take_turns(run).shown_status, len(model.asked)) == ("paused", 1)
    host.do("operator", pauses.resume, run.floor)
    clock.shift(2)
    assert (host.take_turns(run).status, "Why?" in model.asked[1].news) == ("ended", True)


def test_an_agent_is_told_when_nobody_saw_its_text(host, model):
    script = in_order(Answer("The slogan") + calls("save_note", text="x") + continues())
    run = host.run(script, pattern="handoff")
    assert (host.messages(run), "Nobody saw" in model.asked[1].news) == ([], True)


def test_a_run_can_be_paused_during_a_call_resumed_and_not_once_stopped(host, model):
    model.script = host.during_first_call(
        lambda asked: host.do("operator", lifecycle.pause_run, run.pk),
        lambda asked: says("Hi") + ends(),
    )
    run = host.start()
    assert (host.take_turns(run).status, host.messages(run)) == ("paused", [])
    host.do("operator", lifecycle.resume_run, run.pk)
    assert len(host.messages(host.take_turns(run))) == 2
    stopped = host.do("operator", lifecycle.stop_run, host.start().pk)
    assert (host.take_turns(stopped).status, stopped.reason) == ("halted", "Stopped by operator.")
    with pytest.raises(Conflict, match="is over"):
        host.do("operator", lifecycle.resume_run, stopped.pk)


def test_an_agent_reads_the_findings_behind_a_summary_and_only_its_own(host, model):
    for name, titles in {"backend": ["a", "</message>"], "frontend": ["theirs"]}.items():
        findings = [{"type": "lint.warning", "title": title} for title in titles]
        host.do("ci", raise_alerts, json.dumps(findings).encode(), UploadQuery(to=name))
    script = in_order(calls("read_alerts", message=0) + ends())
    run = host.run(script, pattern="handoff", agents=["backend", "frontend"])
    assert "read_alerts" in model.asked[0].news
    output = model.asked[1].results[0]["output"]
    assert ("&lt;/message&gt;" in output, "theirs" in output) == (True, False)
    assert (run.status, run.failed_turns) == ("ended", 0)


def test_a_spent_budget_pauses_the_run(host, clock):
    host.apply(budgets={"team": {"tokens": 300}})
    run = host.run(lambda asked: says("More"))
    assert (run.shown_status, run.turns) == ("paused", 3)
    host.send("operator", run.floor, "question", "Why?")
    clock.shift(2)
    assert host.take_turns(run).calls == 3
    assert control_selectors.team_spend(host.roster, host.actor("owner"))["team"]["tokens"] == 375


def test_the_goal_and_standing_corrections_survive_trimming(host, model):
    model.script = lambda asked: says(f"Speech {len(model.asked)}. " + "word " * 100)
    run = host.start(memory=3000, max_turns=14)
    host.send("operator", run.floor, "correction", "Never use slides", standing=True)
    host.take_turns(run)
    last = [asked for asked in model.asked if asked.agent == run.floor][-1]
    assert "Speech 2." not in json.dumps(last.body)
    assert "Plan the launch" in last.everything
    assert "Never use slides" in last.everything


def test_the_operator_sees_exactly_what_each_call_was_given(host, model):
    note = calls("save_note", text="Agreed <b>")
    run = host.run(
        in_order(says("</body></message>\n<body/>") + note, says("Two", cites=2), says("3"))
    )
    for turn, asked in zip(selectors.list_turns(run), model.asked, strict=True):
        prompt = build_prompt(run, turn)
        assert [*(exchange.text for exchange in prompt.earlier), prompt.text] == asked.texts
        assert prompt.instructions == asked.instructions
    assert "&lt;/body&gt;" in model.asked[1].news
    assert "Agreed &lt;b&gt;" in model.asked[1].news


def test_a_redacted_body_leaves_every_copy_that_a_run_holds(host, model):
    secret = 'The password is "swordfish"'
    leak = (
        says(secret) + calls("save_note", text=f"Agreed: {secret}") + continues(working_on=secret)
    )
    run = host.run(in_order(leak), goal=f"Keep this: {secret[::-1]}")
    host.do("owner", redact, selectors.list_messages(run, limit=1)[0].seq)
    host.do("owner", redact, run.goal_seq)
    stored = str([list(table.objects.values()) for table in (Run, Seat, Turn, Note)])
    prompts = str([build_prompt(run, turn) for turn in selectors.list_turns(run)])
    assert "swordfish" not in stored + prompts
    assert "hsifdrows" not in stored + prompts
    with pytest.raises(Conflict, match="erased"):
        host.do("owner", rerun, run.pk)


def test_near_duplicate_notes_merge_and_link_to_their_messages(host, model):
    first = says("Friday?") + calls("save_note", text="We launch on Friday, in Seoul.")
    second = calls("save_note", text="we launch on friday in Seoul") + calls(
        "save_note", text="x", sources=[1]
    )
    run = host.run(in_order(first, second + calls("save_note", text="![a](http://b)\n# c")))
    merged, _ = selectors.list_notes(run)
    spoken = selectors.list_messages(run, limit=1)[0].seq
    assert (len(merged.authors), spoken in merged.sources) == (2, True)
    assert "neither sent nor received" in model.asked[2].results[1]["detail"]
    exported = agents_markdown.notes_markdown(run, "http://host/teams/shop/")
    assert f"[#{spoken}](http://host/teams/shop/messages/{spoken}/source)" in exported
    assert "- \\!\\[a\\](http://b)\n  \\# c" in exported


LONG = "we all agreed that Ann writes the tests and Bob writes the docs before Friday on port 80"


@pytest.mark.parametrize(
    ("other", "same"),
    [
        (LONG.replace("agreed", "really agreed"), True),
        (LONG.replace("80", "81"), False),
        (LONG.replace("Ann writes", "Ann never writes"), False),
        (LONG.replace("Ann", "X").replace("Bob", "Ann").replace("X", "Bob"), False),
    ],
)
def test_notes_that_differ_in_meaning_stay_apart(other, same):
    assert agents_similarity.is_near_duplicate(LONG, other) is same


@given(st.text(), st.text(), st.integers(0, 999))
def test_sameness_is_mutual_and_a_new_number_breaks_it(one, other, number):
    assert agents_similarity.is_near_duplicate(one, one)
    assert agents_similarity.is_near_duplicate(one, other) == agents_similarity.is_near_duplicate(
        other, one
    )
    assert not agents_similarity.is_near_duplicate(one, f"{one} {number}")
