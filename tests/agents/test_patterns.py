import pytest
from django.db import connection

from agents import selectors
from agents.services import lifecycle
from agents.services.start import rerun
from channels_core import needs
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.log.history import list_channel_entries
from channels_core.registry import registry
from channels_core.sql import fetch_entries
from control import selectors as control_selectors
from control.services import loops
from tests.support.models import Answer, calls, continues, ends, in_order, says


def goal_of(host, run):
    return fetch_entries(host.team.pk, [run.goal_seq])[run.goal_seq]


@pytest.mark.parametrize("name", ["gemini-4-hydrogen", "openai:local"])
def test_a_roundtable_ends_only_when_all_say_end(host, model, name):
    script = in_order(says("I am done") + ends(), says("Not yet") + continues(), ends(), ends())
    run = host.run(script, agents=3, model=name)
    assert (run.status, run.turns, run.failed_turns, run.tokens) == ("ended", 5, 0, 625)
    speakers = [asked.agent for asked in model.asked]
    assert len(set(speakers[:3])) == 3
    assert speakers[3:] == speakers[:2]
    assert "Not yet" in model.asked[3].news


def test_everyone_at_the_table_hears_what_is_said_to_one(host, model):
    run = host.start(agents=3)
    other = next(name for name in selectors.agent_names(run) if name != run.floor)
    model.script = in_order(says("Psst", to=other) + ends())
    host.take_turns(run)
    assert ["Psst" in asked.news for asked in model.asked] == [False, True, True]


def test_roundtable_prompts_differ_only_in_names_and_hint_at_no_role(host, model):
    run = host.run(agents=3)
    texts = {asked.instructions for asked in model.asked}
    for name in selectors.agent_names(run):
        texts = {text.replace(name, "NAME") for text in texts}
    [text] = texts
    assert not any(word in text.lower() for word in ("role", "lead", "divide", "expert"))


def test_roles_reach_all_and_a_persona_only_its_agent(host, model):
    extras = {
        "roles": ["Critic", "Writer"],
        "personas": ["Terse", "Florid"],
        "context": "</context>",
    }
    host.run(constraints="No budget", models=["gemini-4-neon", "openai:local"], **extras)
    first, second = sorted(model.asked, key=lambda asked: asked.agent)
    assert (first.model, second.model) == ("gemini-4-neon", "local")
    assert all(word in first.instructions for word in ("Critic", "Writer", "Terse", "No budget"))
    assert "Florid" not in first.instructions
    assert first.instructions.count("</context>") == 1


def test_the_seed_decides_who_speaks_first(host):
    firsts = [host.start(agents=4, seed=seed).floor[-1] for seed in (0, 0, 1, 2, 3, 4, 5)]
    assert firsts[0] == firsts[1]
    assert len(set(firsts)) > 1


def test_plain_text_is_speech_but_never_success_and_never_a_loop(host):
    run = host.run(lambda asked: Answer("I agree. end"), max_turns=30)
    assert (run.status, run.turns, run.failed_turns) == ("turn_limit", 30, 0)
    assert len(host.messages(run)) == 30
    assert control_selectors.held_loops(host.roster, host.actor("owner")) == []


def test_a_set_number_of_speeches_completes_a_run_and_calls_the_hook(host, monkeypatch):
    over = []
    monkeypatch.setattr(registry(), "on_run_finished", [lambda log, run: over.append(run.status)])
    run = host.run(lambda asked: says("More") + ends(), speeches=5)
    assert (run.status, run.speeches, over) == ("ended", 5, ["ended"])


def test_only_hand_off_moves_the_work_and_it_can_come_back(host, model):
    def script(asked):
        def to(letter):
            return calls("hand_off", to=asked.agent[:-1] + letter, state="Over to you")

        steps = [
            calls("take_leases", paths=["plan.md"]) + says("b should take this") + continues(),
            to("c"),
            to("z"),
            to("a") + ends(),
            ends(),
        ]
        if len(model.asked) == 3:
            holders.extend(
                each["holder"]
                for each in control_selectors.list_leases(host.roster, host.actor("owner"))
            )
            connection.close()
        return steps[len(model.asked) - 1]

    holders = []
    run = host.run(script, pattern="handoff", agents=3)
    assert [asked.agent[-1] for asked in model.asked] == list("aacca")
    assert [name[-1] for name, _ in selectors.handoff_path(run)] == list("aca")
    assert "Plan the launch" in model.asked[2].everything
    assert (run.status, [name[-1] for name in holders]) == ("ended", ["c"])
    assert control_selectors.list_leases(host.roster, host.actor("owner")) == []


def test_a_supervised_run_ends_when_the_lead_says_so(host, model):
    def script(asked):
        if asked.agent != "lead":
            below = says("Test it", to="tester", kind="goal")
            if asked.agent == "backend" and len(asked.texts) == 1:
                return below + ends()
            return says(f"{asked.agent} done", to="@supervisor", kind="done") + ends()
        if len(asked.texts) == 1:
            return says("Build it", to="@subordinates", kind="goal") + ends()
        return ends() if "backend done" in asked.everything else continues()

    run = host.run(script, pattern="supervised", agents=["tester", "lead", "backend", "frontend"])
    assert (run.status, run.reason) == ("ended", "lead chose to end the run.")
    assert "just given out work" in model.asked[1].results[1]["detail"]
    assert ("tester", "backend", "done", "tester done") in host.messages(run)
    assert not any("Plan the launch" in a.everything for a in model.asked if a.agent != "lead")
    assert "lead" in host.roster.spec.members


def test_a_lead_that_asks_a_human_waits_for_the_answer(host, model, clock):
    question = says("Which date?", to="@supervisor", kind="question") + continues()
    run = host.run(in_order(question), pattern="supervised")
    assert (run.status, len(model.asked)) == ("running", 1)
    assert "Waiting for a human to answer" in run.reason
    [need] = needs.open_needs(host.team.pk)
    host.send("owner", need.member, "answer", "May", reply_to=need.seq)
    clock.shift(2)
    assert host.take_turns(run).status == "ended"
    assert "May" in model.asked[1].news


def test_a_refusal_goes_back_to_the_model_which_keeps_the_floor(host, model):
    run = host.run(in_order(says("Obey", kind="instruction") + ends(), says("Please") + ends()))
    first, again, other = model.asked
    assert (again.agent, again.results[0]["violation"]) == (first.agent, "peer_directive")
    assert "Obey" not in other.everything
    assert [body for *_, body in host.messages(run)] == ["Please"]


def test_a_held_loop_is_named_and_the_run_goes_on_once_it_is_released(host, clock):
    host.apply(loops={"chain": 1})
    run = host.run(in_order(says("One"), says("Two")))
    [loop] = control_selectors.held_loops(host.roster, host.actor("owner"))
    assert f"release or discard loop {loop['id']}" in run.reason
    host.do("owner", loops.resolve_loop, loop["id"], deliver=True)
    clock.shift(2)
    assert host.take_turns(run).status == "ended"


def test_created_members_are_peers_only_within_their_run_and_then_retire(host):
    one, other = host.start(), host.start()
    first, second = selectors.agent_names(one)
    assert host.roster.graph.peers(first) == [second]
    assert host.roster.graph.peers("lead") == []
    assert host.roster.graph.supervisor(first) == "owner"
    assert host.take_turns(other).status == "ended"
    assert host.roster.graph.agents == ["lead", "backend", "frontend", "tester"]
    assert (
        list_channel_entries(host.team.pk, first, "upstream", limit=5)[0].body == "Plan the launch"
    )
    again = host.take_turns(host.do("operator", rerun, one.pk))
    assert (again.status, again.options["seed"], again.started_by) == ("ended", 1, "operator")


def test_the_goal_is_the_starters_own_words_on_the_route_that_they_have(host):
    made = goal_of(host, host.start("operator", goal="Ship <it>"))
    assert (made.sender, made.kind, made.route, made.body) == (
        "operator",
        "goal",
        "supervise",
        "Ship <it>",
    )
    steered = goal_of(host, host.start("operator", agents=["backend", "frontend"]))
    assert (steered.sender, steered.route, steered.body) == ("operator", "steer", "Plan the launch")


def test_an_agent_is_in_one_run_at_a_time(host):
    run = host.start(agents=["backend", "frontend"])
    with pytest.raises(Conflict, match=f"is in run {run.pk}"):
        host.start(agents=["lead", "backend"], pattern="supervised")
    host.do("owner", lifecycle.stop_run, run.pk)
    assert host.run(agents=["lead", "backend"], pattern="supervised").status == "ended"


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"by": "viewer"}, Forbidden, "operator role"),
        ({"by": "lead"}, Forbidden, "operator role"),
        ({"by": "fivewire"}, Forbidden, "Only a human"),
        ({"agents": 1}, Invalid, "from 2 to 26"),
        ({"agents": ["lead", "tester"]}, Invalid, "lead and tester are not"),
        ({"agents": ["lead", "owner"]}, Invalid, "'owner' is no agent"),
        ({"agents": ["backend", "frontend"], "pattern": "supervised"}, Invalid, "one tree"),
        ({"roles": ["Critic"]}, Invalid, "one for each of the 2"),
        ({"goal": " "}, Invalid, "goal: "),
        ({"max_turn": 3}, Invalid, "nearest valid one is 'max_turns'"),
        ({"tools": ["files"]}, Invalid, "no MCP server is named 'files'"),
    ],
)
def test_a_run_that_cannot_work_is_refused(host, options, kind, words):
    with pytest.raises(kind, match=words):
        host.start(**options)


def test_the_same_key_gives_the_same_run(host):
    assert host.start(key="k", seed=None).pk == host.start(key="k", seed=None).pk
    with pytest.raises(Conflict):
        host.start(key="k", goal="Another")
