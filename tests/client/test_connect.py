import asyncio
import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, MCPError, StdioServerParameters

from fivewire.connect import jsonc
from fivewire.connect.clis import CLIS
from tests.client.shell import run_cli
from tests.support.services import free_port

THEIR_HOOK = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint // é"}]}'
THEIRS = {
    ".claude/settings.local.json": '\ufeff{\r\n\t"new": 1.50,\r\n\t"hooks": {"PreToolUse": ['
    + THEIR_HOOK
    + ']},\r\n\t"enabledMcpjsonServers": ["fivewire"]\r\n}',
    ".mcp.json": '{"mcpServers": {"db": {"command": "db"}}}\n',
    ".codex/hooks.json": "\ufeff",
    ".codex/config.toml": '# Mine.\r\nmodel = "x" # and this\r\n[mcp_servers.db]\r\ncommand = "db"',
    ".gemini/settings.json": '// Mine.\n{\n  /* a, } */ "ui": {"theme": "x"} // last\n}\n',
}
every_cli = pytest.mark.parametrize("cli", CLIS)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


@pytest.fixture
def connect(team, project, tmp_path, monkeypatch):
    monkeypatch.chdir(project)

    def run(*arguments, status=0, token=team.tokens["backend"]):
        variables = {
            "HOME": str(tmp_path),
            "FIVEWIRE_URL": team.server.url,
            "FIVEWIRE_TOKEN": token,
        }
        return run_cli(["connect", "--json", *arguments], variables, status=status)

    return run


def fill(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(text.encode(errors="surrogateescape"))


def contents(project):
    files = filter(Path.is_file, project.rglob("*"))
    return {
        str(file.relative_to(project)): file.read_bytes().decode(errors="surrogateescape")
        for file in files
    }


def parsed(name, text):
    text = text.removeprefix("\ufeff")
    return tomllib.loads(text) if name.endswith(".toml") else jsonc.parse(text or "{}")


@every_cli
def test_the_token_is_private_and_undoing_leaves_nothing(connect, project, team, cli):
    connection = Path(connect(cli)["connection"])
    assert connection.stat().st_mode & 0o777 == 0o600
    assert team.tokens["backend"] in connection.read_text()
    assert "fw_agent" not in str(contents(project))
    connect(cli, "--undo", token="")
    assert list(project.iterdir()) == []
    assert not connection.parent.exists()
    assert connect(cli, "--undo")["changed"] == []


@every_cli
def test_connecting_only_adds_and_is_undone_to_the_byte(connect, project, team, cli):
    fill(project, THEIRS)
    for name in connect(cli)["changed"]:
        text = contents(project)[name]
        remaining = iter(text)
        assert all(character in remaining for character in THEIRS[name].removeprefix("\ufeff"))
        assert text.count("\r\n") == (text.count("\n") if "\r" in THEIRS[name] else 0)
        assert "--connection" in str(parsed(name, text))
    again = connect(cli, token=team.tokens["frontend"])
    assert (again["name"], again["changed"]) == ("frontend", [])
    connect(cli, "--undo")
    assert contents(project) == THEIRS


@every_cli
@pytest.mark.parametrize("reconnects", [False, True])
def test_undoing_keeps_later_edits(connect, project, cli, reconnects):
    fill(project, THEIRS)
    changed = connect(cli)["changed"]
    for name in changed:
        text = contents(project)[name]
        later = (
            f"{text}\n# Why.\n[later]\n"
            if ".toml" in name
            else text.replace("{", '{"later":{},', 1)
        )
        fill(project, {name: later})
    if reconnects:
        assert connect(cli)["changed"] == []
    connect(cli, "--undo")
    for name in changed:
        text = contents(project)[name]
        assert parsed(name, text) == parsed(name, THEIRS[name]) | {"later": {}}
        assert ("# Why." in text) == (".toml" in name)


@pytest.mark.parametrize(
    "theirs",
    [
        "",
        "[features]",
        "[features] # Mine.\r\napps = true\r\n[tui]\r\n",
        "features.apps = true\n",
        "[features.deep]\nx = 1\n",
        "features = {unified_exec_tty = false}\n",
    ],
)
def test_codex_gets_no_terminal_to_type_into_until_it_is_undone(connect, project, theirs):
    name = ".codex/config.toml"
    fill(project, {name: theirs})
    connect("codex")
    text = contents(project)[name]
    assert parsed(name, text)["features"]["unified_exec_tty"] is False
    fill(project, {name: f"{text}[later]\n"})
    connect("codex", "--undo")
    assert parsed(name, contents(project)[name]) == parsed(name, theirs) | {"later": {}}


def test_a_linked_private_file_stays_linked_and_private(connect, project):
    fill(project, {"shared.json": "{}"})
    (project / "shared.json").chmod(0o600)
    (project / ".mcp.json").symlink_to("shared.json")
    connect("claude")
    assert "bridge" in (project / "shared.json").read_text()
    assert (project / "shared.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("cli", "name", "text", "cause"),
    [
        ("claude", ".mcp.json", '{\n"a": 1,\n}', "line"),
        ("claude", ".mcp.json", "// why\n{}", "comments"),
        ("claude", ".mcp.json", "[]", "object"),
        ("claude", ".mcp.json", "[" * 100_000, "recursion"),
        ("claude", ".mcp.json", '{"mcpServers": {"fivewire": {"url": "x"}}}', "already has"),
        ("claude", ".claude/settings.local.json", '{"disableAllHooks": true}', "turns hooks off"),
        ("gemini", ".gemini/settings.json", '{"hooks": {"AfterTool": {}}}', "AfterTool should"),
        ("gemini", ".gemini/settings.json", '{"hooks": {}, "hooks": {}}', "twice"),
        ("gemini", ".gemini/settings.json", '{"a": "\udce9"}', "not UTF-8"),
        ("codex", ".codex/config.toml", "\nmodel = x", "line 2"),
        ("codex", ".codex/config.toml", "mcp_servers = {}", "tables"),
        ("codex", ".codex/config.toml", "features = {apps = true}", "[features] table"),
        ("codex", ".codex/config.toml", "features.unified_exec_tty = true", "paused agent"),
    ],
    ids=lambda value: value[:20].encode(errors="replace").decode(),
)
def test_unusable_configuration_is_refused_with_its_cause(connect, project, cli, name, text, cause):
    fill(project, {name: text})
    detail = connect(cli, status=2)["detail"]
    assert name in detail
    assert cause in detail
    assert contents(project) == {name: text}
    assert not (project.parent / ".local").exists()


def test_nothing_is_written_until_the_server_has_accepted_an_agents_token(connect, project, team):
    fill(project.parent, {"token": team.tokens["owner"]})
    assert "human" in connect("claude", "--token-file", "../token", status=2)["detail"]
    connect("claude", token=team.tokens["owner"], status=2)
    connect("claude", token="fw_agent_unknown", status=4)
    connect("claude", "--url", f"http://127.0.0.1:{free_port()}", status=5)
    assert "home folder" in connect("claude", "--project", "..", status=2)["detail"]
    assert contents(project) == {}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_reaches_the_tools_through_the_bridge(connect, project, team, mode):
    connection = Path(connect("claude")["connection"])
    server = json.loads((project / ".mcp.json").read_text())["mcpServers"]["fivewire"]
    started = StdioServerParameters(command=server["command"], args=server["args"])
    report = {"to": "lead", "kind": "report", "body": "Grüße"}

    def spoil_token():
        connection.write_text(connection.read_text().replace("fw_agent_", "fw_agent_x"))

    async def use():
        async with Client(started, mode=mode) as client:
            assert not (await client.call_tool("send_message", report)).is_error
            spoil_token()
            with pytest.raises(MCPError, match="token"):
                await client.call_tool("send_message", report)

    asyncio.run(use())
    assert [message["body"] for message in team.inbox("lead")] == ["Grüße"]


words = st.text('a/*",}\\é', min_size=1, max_size=4)
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
gaps = st.sampled_from(["", " ", "\r\n", ' // note, "]\n', "/* note } */"])


@given(st.lists(values, max_size=3), values, gaps, gaps, st.data())
def test_an_edit_changes_one_value_and_keeps_every_comment(items, new, gap, other, data):
    inner = f"{gap},{other}".join(map(json.dumps, items))
    text = f'{gap}{{"list"{other}:[{other}{inner}{gap}]{other}}}{gap}'
    longer = jsonc.append(jsonc.append(text, ("list",), new), (), new, "more")
    items = [*items, new]
    assert jsonc.parse(longer) == {"list": items, "more": new}
    index = data.draw(st.integers(0, len(items) - 1))
    shorter = jsonc.remove(jsonc.remove(longer, ("list", index)), ("more",))
    assert jsonc.parse(shorter) == {"list": items[:index] + items[index + 1 :]}
    assert shorter.count("note") == text.count("note")
