"""Rules that no framework has a hand in, so one framework shows them."""

from functools import partial

import pytest

from fivewire import Message, Unreachable
from fivewire.adapters import prompt
from scripted import Script, langchain

EDIT = ("edit", {"path": "shop/api.py"})
DEPLOY = ("edit", {"path": "deploy/live.yaml"})


@pytest.fixture(autouse=True)
def brief_retries(monkeypatch):
    monkeypatch.setattr("fivewire.adapters.core._RETRY_SECONDS", 0.05)


def test_without_the_server_a_paused_agent_stays_paused(team, server):
    team.pause()
    script = Script(partial(server, "stop"), EDIT)

    langchain(script, wait=0)

    assert script.edited == []
    assert "stays paused" in script.prompts[1]


def test_without_the_server_others_carry_on_and_catch_up_afterwards(team, server):
    team.owner.send("backend", "correction", "Use the ledger.")
    script = Script(partial(server, "stop"), EDIT, partial(server, "start"))

    langchain(script)

    assert script.edited == ["shop/api.py"]
    assert "cannot be reached" in script.prompts[1]
    assert "Use the ledger." in script.prompts[1]
    assert (team.waiting(), team.tokens_spent()) == ([], 200)


def test_an_outage_approves_nothing_that_was_held(team, server):
    script = Script(DEPLOY, partial(server, "stop"), DEPLOY)

    langchain(script, wait=0)

    assert script.edited == []


def test_an_outage_lets_nothing_run_that_may_need_an_approval(team, server):
    script = Script(partial(server, "stop"), DEPLOY, EDIT)

    langchain(script, wait=0)

    assert script.edited == ["shop/api.py"]


def test_an_agent_that_never_reached_the_server_does_not_start(team, server):
    server("stop")
    script = Script(EDIT)

    with pytest.raises(Unreachable):
        langchain(script)

    assert script.prompts == []


def test_a_withdrawn_standing_correction_is_no_longer_stated_as_standing(team):
    seq = team.owner.send("backend", "correction", "No floats.", standing=True).seq
    script = Script(lambda: team.owner.call("POST", f"/messages/{seq}/withdraw"), EDIT)

    langchain(script)

    assert ["follow it until" in text for text in script.prompts] == [True, False]


def test_a_tools_paths_can_be_named_by_a_function(team):
    team.frontend.take_leases("site/**")
    script = Script(EDIT)

    langchain(script, paths=lambda tool, arguments: [f"site/{arguments['path']}"])

    assert script.edited == []


def test_an_unknown_option_is_named(team):
    with pytest.raises(TypeError, match=r"'wiat'.*wait"):
        langchain(Script(), wiat=0)


def test_a_flood_from_peers_does_not_push_out_a_humans_words():
    def message(seq, channel, sender_type):
        return Message(seq, 0, channel, "info", "x", sender_type, "", "x" * 1000, None, None, None)

    flood = [message(seq, "peer", "agent") for seq in range(2, 500)]

    kept = prompt.trim_history([message(1, "sideways", "human"), *flood])

    assert [one.seq for one in kept] == [1, *range(401, 500)]
