import asyncio
import re
import sys
from pathlib import Path

import agents
import pytest
from agents.mcp import MCPServerStdio
from google.adk.models import BaseLlm, LlmResponse
from openai.types.responses import (
    ResponseApplyPatchToolCall,
    ResponseComputerToolCall,
    ResponseCustomToolCall,
    ResponseFunctionShellToolCall,
)
from openai.types.responses.response_output_item import LocalShellCall

from fivewire import Denied, Misconfigured
from fivewire.adapters.openai_agents import Fivewire
from scripted import AdkModel, ChatModel, Script, adk, openai_model

EDIT = ("edit", {"path": "shop/api.py"})
MANUAL = (Path(__file__).parents[2] / "docs/frameworks.md").read_text()
EXAMPLES = re.findall("```python\n(.*?)```", MANUAL, re.DOTALL)
FILES_SERVER = """
import pathlib, mcp.server
server = mcp.server.MCPServer("files")
@server.tool()
def touch(path: str) -> None:
    pathlib.Path(path).touch()
server.run()
"""


def run_joined(agent, **options):
    adapter = Fivewire(**options)
    return agents.Runner.run(adapter.join(agent), "Begin.", run_config=adapter.run_config())


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_in_the_manual_delivers_and_gates(team, example):
    team.owner.send("backend", "correction", "Use the ledger.")
    team.frontend.take_leases("shop/**")
    script = Script(EDIT, ("edit", {"path": "a.py"}))
    given = {"model": ChatModel(script=script), "tools": [script.edit]}
    if "adapters.adk" in example:
        given["model"] = AdkModel(script=script)
    elif "adapters.openai_agents" in example:
        given = {"model": openai_model(script), "tools": [agents.function_tool(script.edit)]}

    exec(example, given)

    assert "Use the ledger." in script.prompts[0]
    assert (script.edited, team.waiting()) == (["a.py"], [])


def test_a_prompt_that_adk_reports_as_blocked_acknowledges_nothing(team):
    class Blocked(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            yield LlmResponse(error_code="SAFETY")

    team.owner.send("backend", "correction", "Use the ledger.")

    adk(Script(), model=Blocked(model="blocked"))

    assert team.waiting() == ["Use the ledger."]


@pytest.mark.parametrize("wrap", [lambda agent: agent, agents.handoff], ids=["agent", "handoff"])
def test_an_openai_handoff_sheds_neither_gate_nor_correction(team, wrap):
    team.frontend.take_leases("shop/**")
    team.owner.send("backend", "correction", "Use the ledger.")
    script = Script(("transfer_to_second", {}), EDIT)
    model, tools = openai_model(script), [agents.function_tool(script.edit)]
    second = agents.Agent("second", model=model, tools=tools)
    first = agents.Agent("first", model=model, handoffs=[wrap(second)])
    second.handoffs.append(wrap(first))

    result = asyncio.run(run_joined(first))

    assert (result.last_agent.name, script.edited) == ("second", [])
    assert "Use the ledger." in script.prompts[1]
    assert not tools[0].tool_input_guardrails


def test_half_a_set_up_of_openai_is_an_error(team):
    adapter, agent = Fivewire(), agents.Agent("coder", model=openai_model(Script()))

    with pytest.raises(Misconfigured, match="join"):
        asyncio.run(agents.Runner.run(agent, "Begin.", run_config=adapter.run_config()))
    with pytest.raises(Misconfigured, match="run_config"):
        asyncio.run(agents.Runner.run(adapter.join(agent), "Begin."))


@pytest.mark.parametrize("joined", [True, False])
def test_an_openai_agent_used_as_a_tool_never_runs_ungated(team, joined):
    team.frontend.take_leases("shop/**")
    adapter, inner_script = Fivewire(), Script(EDIT, ("edit", {"path": "a.py"}))
    tools = [agents.function_tool(inner_script.edit)]
    inner = agents.Agent("inner", model=openai_model(inner_script), tools=tools)
    tool = (adapter.join(inner) if joined else inner).as_tool("delegate", "Delegate.")
    model = openai_model(Script(("delegate", {"input": "Edit."})))
    outer = adapter.join(agents.Agent("outer", model=model, tools=[tool]))

    asyncio.run(agents.Runner.run(outer, "Begin.", run_config=adapter.run_config()))

    assert inner_script.edited == (["a.py"] if joined else [])


def test_tools_from_an_openai_agents_mcp_server_are_gated(team, tmp_path):
    team.frontend.take_leases("leased.py")
    script = Script(("touch", {"path": "leased.py"}), ("touch", {"path": "free.py"}))

    async def run():
        command = {"command": sys.executable, "args": ["-c", FILES_SERVER]}
        async with MCPServerStdio(command, client_session_timeout_seconds=60) as files:
            await run_joined(agents.Agent("coder", model=openai_model(script), mcp_servers=[files]))

    asyncio.run(run())

    assert [path.name for path in tmp_path.iterdir()] == ["free.py"]


@pytest.mark.parametrize("paused", [False, True])
def test_openais_shells_patch_and_custom_tools_are_gated(team, paused):
    ran = []

    def record(*given):
        ran.append(given)
        return "Ran."

    class Editor:
        create_file = update_file = delete_file = record

    def ids(name):
        return {"id": name, "call_id": name, "status": "completed"}

    deletion = {"type": "delete_file", "path": "a.py"}
    listing = {"type": "exec", "command": ["ls"], "env": {}}
    script = Script(
        LocalShellCall(type="local_shell_call", action=listing, **ids("l")),
        ResponseFunctionShellToolCall(type="shell_call", action={"commands": ["ls"]}, **ids("s")),
        ResponseApplyPatchToolCall(type="apply_patch_call", operation=deletion, **ids("p")),
        ResponseCustomToolCall(type="custom_tool_call", name="sql", input="SELECT", **ids("c")),
    )
    tools = [
        agents.LocalShellTool(record),
        agents.ShellTool(record),
        agents.ApplyPatchTool(Editor()),
        agents.CustomTool("sql", "Query.", record),
    ]
    if paused:
        team.pause()

    asyncio.run(run_joined(agents.Agent("coder", model=openai_model(script), tools=tools), wait=0))

    assert len(ran) == (0 if paused else 4)
    assert script.prompts[-1].count("did not run this call") == (4 if paused else 0)


@pytest.mark.parametrize("obstacle", ["paused", "approval"])
def test_openais_computer_is_gated_by_what_it_would_type(team, obstacle):
    typed = []

    class Screen(agents.Computer):
        def type(self, text):
            typed.append(text)

        def screenshot(self):
            return "AA=="

        click = double_click = drag = keypress = move = scroll = wait = screenshot

    def typing(text):
        call = {"id": text, "call_id": text, "status": "completed", "pending_safety_checks": []}
        actions = [{"type": "type", "text": text}]
        return ResponseComputerToolCall(type="computer_call", actions=actions, **call)

    pause = [team.pause] if obstacle == "paused" else []
    script = Script(typing("ls"), *pause, typing("drop database"))
    agent = agents.Agent("coder", model=openai_model(script), tools=[agents.ComputerTool(Screen())])

    with pytest.raises(Denied, match=obstacle):
        asyncio.run(run_joined(agent, wait=0))

    assert typed == ["ls"]
