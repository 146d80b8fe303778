import json
import re

import pytest

from agents.models import Pattern
from agents.tools.arguments import input_schema
from agents.tools.table import HOSTED_TOOLS, MCP_TOOLS, TOOLS, built_in_functions
from tests.support.models import calls, continues, in_order, says
from tests.support.server import ROOT


def test_each_tool_has_a_service_wherever_it_is_offered():
    assert all(tool.read or tool.write or tool.on_event_loop for tool in MCP_TOOLS.values())
    assert all(tool.read or tool.write or tool.in_turn for tool in HOSTED_TOOLS.values())
    assert all(tool in (*MCP_TOOLS.values(), *HOSTED_TOOLS.values()) for tool in TOOLS)


def test_the_docs_list_each_mcp_tool_with_its_arguments():
    documented = {}
    for row in re.findall(r"^\| (`.*)", (ROOT / "docs/mcp.md").read_text(), re.MULTILINE):
        names, arguments = (re.findall(r"`(\w+)\??`", cell) for cell in row.split("|")[:2])
        documented |= dict.fromkeys(names, frozenset(arguments))
    assert documented.keys() == MCP_TOOLS.keys()
    for name, tool in MCP_TOOLS.items():
        assert input_schema(tool.arguments)["properties"].keys() <= documented[name]


@pytest.mark.parametrize("pattern", Pattern)
def test_hosted_agents_are_offered_plain_schemas_and_no_way_to_claim_authority(pattern):
    functions = {function.name: function.parameters for function in built_in_functions(pattern)}
    assert ("hand_off" in functions) == (pattern == Pattern.HANDOFF)
    unwanted = r'\$ref|anyOf|imum"|Length"|"(pattern|sender|standing|correction|handoff|key)"'
    assert not re.search(unwanted, json.dumps(functions))


@pytest.mark.parametrize(
    ("take", "release", "argument"),
    [("take_leases", "release_leases", "lease"), ("take_lease", "release_lease", "id")],
)
def test_leases_are_taken_and_released_also_by_their_names_in_0_2(
    host, model, take, release, argument
):
    def script(asked):
        if not asked.results:
            return calls(take, paths=["a.md"], names=["db"], ttl=None) + continues()
        return calls(release, **{argument: asked.results[0]["leases"][0]["id"]}) + continues()

    host.run(script, pattern="handoff", max_turns=3)
    granted, _, released, _ = model.asked[2].results
    assert released == {"status": "ok", "released": [granted["leases"][0]["id"]]}


def test_a_hosted_agents_arguments_are_read_leniently(host):
    run = host.start()
    sloppy = says("Two", kind="INFO", reply_to=0, cites=None)
    host.model.script = in_order(
        calls("send_message", body="One") + sloppy + calls("save_note", text="x", sources=None),
        calls("end_turn", decision="END", working_on=None),
    )
    run = host.take_turns(run)
    assert [(kind, body) for *_, kind, body in host.messages(run)] == [
        ("info", "One"),
        ("info", "Two"),
    ]
    assert (run.status, run.turns, run.failed_turns) == ("ended", 3, 0)


def test_a_seq_may_be_written_as_text(host, model):
    def script(asked):
        seqs = re.findall(r'<message seq="(\d+)" channel="peer"', asked.news)
        return says("Why?", kind="question") if not seqs else says("So", "@peers", reply_to=seqs[0])

    run = host.run(script, max_turns=2)
    assert (run.failed_turns, len(host.messages(run))) == (0, 2)


@pytest.mark.parametrize("extra", [{"sender": "owner"}, {"quiet": True}, {"body": " "}])
def test_an_argument_that_was_not_offered_or_a_blank_body_fails_the_turn(host, extra):
    run = host.run(in_order(calls("send_message", **{"body": "Hi"} | extra)))
    assert (host.outcomes(run)[0], host.messages(run)) == (("failed", "malformed"), [])
