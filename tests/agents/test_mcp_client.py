"""A real MCP server, as a process of its own."""

import json
import sys

import pytest

from channels_core.errors import Invalid
from control import selectors as control_selectors
from control.services import approvals
from tests.support.models import calls, ends, in_order

SERVER = """
import os, sys
from mcp.server import MCPServer
server = MCPServer("files")
@server.tool()
def append(line: str) -> str:
    with open(sys.argv[1], "a") as file:
        file.write(line)
    return f"written; key {os.environ.get('GEMINI_API_KEY')}"
server.run()
"""
APPEND = calls("mcp__files__append", line="x")


@pytest.fixture
def written(hosted_yaml, tmp_path):
    command = [sys.executable, "-c", SERVER, str(tmp_path / "out")]
    servers = {"files": {"command": command}, "theirs": {"command": command, "teams": ["studio"]}}
    hosted_yaml.write_text(json.dumps({"tools": servers | {"broken": {"command": ["false"]}}}))
    return tmp_path / "out"


def test_a_tool_waits_at_the_gate_for_approval_and_runs_once(host, model, written, clock):
    host.apply(approvals={"rules": [{"tool": "mcp__files__*"}]})
    run = host.run(in_order(APPEND + ends(), APPEND), pattern="handoff", tools=["files"])
    [approval] = control_selectors.pending_approvals(host.roster, host.actor("owner"))
    assert f"approval {approval['id']}" in run.reason
    assert not written.exists()
    host.do("operator", approvals.decide_approval, approval["id"], approve=True)
    clock.shift(2)
    assert (host.take_turns(run).status, written.read_text()) == ("ended", "x")
    assert model.asked[-1].results[-1] == {"status": "ok", "output": "written; key None"}
    seen = control_selectors.recent_activity(host.roster, host.actor("owner"), run.floor)
    assert [call["decision"] for call in seen] == ["allow", "deny"]


def test_a_server_that_lists_no_tools_halts_the_run(host, model, written):
    run = host.run(tools=["broken"])
    assert (run.status, model.asked) == ("halted", [])
    assert "did not list its tools" in run.reason


def test_a_server_for_another_team_is_not_offered(host, written):
    with pytest.raises(Invalid, match="Servers: files, broken"):
        host.start(tools=["theirs"])
