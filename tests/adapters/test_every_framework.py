import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from fivewire import Misconfigured
from scripted import Script, adk, langchain, langgraph, openai_agents

EDIT = ("edit", {"path": "shop/api.py"})
DEPLOY = ("edit", {"path": "deploy/live.yaml"})
WAYS = {
    "langchain": langchain,
    "langchain-async": partial(langchain, awaited=True),
    "langgraph": langgraph,
    "langgraph-async": partial(langgraph, awaited=True),
    "adk": adk,
    "adk-streamed": partial(adk, streamed=True),
    "openai": openai_agents,
    "openai-streamed": partial(openai_agents, streamed=True),
}


@pytest.fixture(params=WAYS)
def run(request):
    return WAYS[request.param]


@pytest.fixture
def start(run):
    with ThreadPoolExecutor() as pool:
        yield partial(pool.submit, run, wait=20)


def eventually(check):
    deadline = time.monotonic() + 15
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def fail():
    raise RuntimeError("The model is down.")


def test_a_message_reaches_the_next_model_call_and_each_later_one_once(team, run):
    team.lead.send("backend", "goal", "Ship refunds.")
    team.owner.send("backend", "correction", "No floats.", standing=True)
    script = Script(lambda: team.frontend.send("backend", "request", "Name <it>."), EDIT, EDIT)

    run(script)

    for body, counts in {"Ship refunds.": [1, 1, 1], "No floats.": [1, 1, 1]}.items():
        assert [prompt.count(body) for prompt in script.prompts] == counts
    assert [prompt.count("Name &lt;it&gt;.") for prompt in script.prompts] == [0, 1, 1]
    assert script.prompts[1].endswith("Name &lt;it&gt;.\n</body>\n</message>")
    assert "New messages" not in script.prompts[2]
    assert (script.edited, script.offered) == (["shop/api.py"] * 2, {"edit", "send_message"})
    assert (team.state(), team.waiting(), team.tokens_spent()) == ("idle", [], 300)


def test_a_failed_model_call_acknowledges_nothing(team, run):
    team.owner.send("backend", "correction", "Use the ledger.")
    script = Script(fail)

    with pytest.raises(RuntimeError, match="model is down"):
        run(script)

    assert "Use the ledger." in script.prompts[0]
    assert team.waiting() == ["Use the ledger."]


def test_a_correction_that_comes_while_the_model_thinks_is_read_before_its_tool_runs(team, run):
    script = Script(lambda: team.owner.send("backend", "correction", "Leave the API."), EDIT)

    run(script)

    assert script.edited == []
    assert "Leave the API." in script.prompts[1]


def test_unknown_usage_stays_unknown(team, run):
    run(Script(EDIT, tokens=None))

    assert team.tokens_spent() is None


def test_the_agent_learns_what_to_send_instead_of_a_refused_message(team, run):
    order = {"to": "frontend", "kind": "instruction", "body": "Rename it."}
    script = Script(("send_message", order), ("send_message", order | {"kind": "request"}))

    run(script)

    assert "Kinds allowed to frontend" in script.prompts[1]
    assert [message.kind for message in team.frontend.read().messages] == ["request"]


def test_an_edit_on_anothers_lease_is_denied(team, run, tmp_path):
    team.frontend.take_leases("shop/**")
    script = Script(("edit", {"path": str(tmp_path / "shop/api.py")}), ("edit", {"path": "a.py"}))

    run(script)

    assert script.edited == ["a.py"]
    assert "frontend" in script.prompts[1].partition("did not run this call")[2]


def test_a_pause_holds_the_tool_until_the_resume(team, start):
    script = Script(team.pause, EDIT)
    running = start(script)
    eventually(lambda: team.state() == "paused")
    assert script.edited == []

    team.resume()

    running.result()
    assert (script.edited, len(script.prompts)) == (["shop/api.py"], 2)


def test_a_paused_agent_calls_its_model_only_to_answer_a_human(team, start):
    team.pause()
    script = Script()
    running = start(script)
    eventually(lambda: team.state() == "paused")
    assert script.prompts == []

    def prepare_answer():
        seq = team.backend.read(peek=True).messages[0].seq
        answer = {"to": "operator", "kind": "answer", "body": "Tests.", "reply_to": seq}
        script.steps.append(("send_message", answer))

    script.steps.append(prepare_answer)
    team.operator.send("backend", "question", "What is left?")

    assert team.operator.next_message(wait=10).body == "Tests."
    assert len(script.prompts) == 1
    team.resume()
    running.result()


@pytest.mark.parametrize(("verdict", "edits"), [("approve", 1), ("decline", 0)])
def test_a_tool_waits_for_its_approval(team, start, verdict, edits):
    script = Script(DEPLOY)
    running = start(script)
    [asked] = eventually(lambda: team.owner.call("GET", "/approvals")["approvals"])
    assert script.edited == []

    team.owner.call("POST", f"/approvals/{asked['id']}/{verdict}", {"reason": "I looked."})

    running.result()
    assert len(script.edited) == edits


def test_a_refused_token_denies_the_tool_and_ends_the_run(team, run):
    issued = team.owner.call("POST", "/tokens", {"member": "backend"})
    script = Script(lambda: team.owner.call("DELETE", f"/tokens/{issued['id']}"), EDIT)

    with pytest.raises(Exception, match="unknown or revoked"):
        run(script, token=issued["token"])

    assert script.edited == []


def test_a_humans_token_is_refused(team, run):
    with pytest.raises(Misconfigured, match="needs an agent's token"):
        run(Script(), token=team.tokens["owner"])
