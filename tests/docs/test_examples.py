"""Every example in the manual is run here as it is written, or excused with a reason."""

import json
import re
import subprocess
from string import Template

import httpx
import pytest

from agents.config import HostedConfig
from channels_core.teams.team_file import read_yaml
from channels_core.validation import parse
from tests.audit.transcripts.samples import FOLDER, MAGENTIC
from tests.docs.manual import PAGES, examples, find_example

pytestmark = pytest.mark.any_database

# An example is known by its page, and by words that no other example there has.
EXCUSED = {
    ("README.md", "make run"): "installs every dependency, and runs these tests",
    ("CONTRIBUTING.md", "make format lint"): "the same",
    ("docs/running.md", "python3 -m venv"): "downloads every dependency",
    ("docs/running.md", "celery -A"): "never ends; tests/deploy runs servers and workers so",
    ("docs/deploying.md", "POSTGRES_PASSWORD"): "needs Docker",
    ("docs/deploying.md", "before.zip"): "needs Docker",
    ("docs/drills.md", "apt-get"): "installs system packages",
    ("docs/drills.md", "make cluster"): "never ends; tests/deploy runs its program",
    ("docs/drills.md", "make drills"): "takes minutes; tests/drills runs a short form",
    ("docs/drills.md", "make soak"): "takes 20 minutes",
    ("docs/screening.md", "screen -"): "needs the 480 MB encoder",
    ("docs/screening.md", "training.train"): "needs PyTorch",
    ("docs/architecture.md", "SHA-256"): "is a formula",
    ("docs/console.md", "REGIONS"): "is part of a module of the server",
    ("docs/frameworks.md", "create_agent"): "tests/adapters runs it, beside its framework",
    ("docs/frameworks.md", "StateGraph"): "the same",
    ("docs/frameworks.md", "google.adk"): "the same",
    ("docs/frameworks.md", "openai_agents"): "the same",
}
RUN = []


def runs(page, *each_with):
    """Gives the test, as `example`, each of the page's examples with those words."""
    wanted = [(page, words) for words in each_with]
    RUN.extend(wanted)
    return pytest.mark.parametrize("example", wanted, indirect=True, ids=each_with)


def test_every_example_is_run_or_excused():
    known = {find_example(*which) for which in [*RUN, *EXCUSED]}
    assert [str(one) for page in PAGES for one in examples(page) if one not in known] == []


@pytest.mark.parametrize("which", EXCUSED, ids=" ".join)
def test_an_excused_example_is_at_least_well_formed(which):
    example = find_example(*which)
    if example.language == "python":
        compile(example.text, str(example), "exec")
    elif example.language == "sh":
        subprocess.run(["bash", "-n"], input=example.text, text=True, check=True)
    else:
        assert example.language in ("text", "console")


# Teams and their files


@runs("docs/channels.md", "team: shop")
def test_the_team_file_makes_a_team(reader, example):
    reader.write("new.yaml", example.replace("team: shop", "team: first"))
    assert reader.shell("fivewire-server team apply new.yaml") == "first: created\n"


def add_to_team_file(reader, section):
    text = (reader.folder / "shop.yaml").read_text() + section
    reader.server.call(
        reader.team.tokens["owner"], "PUT", "/team/file", json={"yaml": text}
    ).raise_for_status()


@runs("docs/control.md", "approvals:")
def test_the_control_sections_take_effect(reader, example):
    add_to_team_file(reader, example)
    call = {"tool": "Bash", "input": {"command": "git push"}}
    assert reader.team.post("backend", "/gate", call).json()["cause"] == "approval"


@runs("docs/access.md", "team apply")
def test_the_first_commands_give_a_link_and_a_token(reader, example):
    *_, link, token = reader.shell(example).splitlines()
    assert httpx.get(link, trust_env=False).status_code == 302
    assert reader.server.call(token, "GET", "/me").json()["name"] == "backend"


# Ways in for agents


@runs("docs/api.md", "curl")
def test_curl_sends_and_reads(reader, example):
    reader.team.send("lead", "backend", "goal", "Ship it.")
    assert "Ship it." in reader.shell(example, "backend")
    assert [one["body"] for one in reader.team.inbox("lead")] == ["14 tests pass"]


@runs("client/README.md", "inbox")
def test_the_clients_first_example_reads(reader, example):
    reader.team.send("lead", "backend", "goal", "Ship it.")
    assert "Ship it." in reader.python(example, "backend")


@runs("docs/sdk.md", "wait_at_gate", "AsyncAgent")
def test_the_sdk_reads_a_correction_first_and_acknowledges(reader, example):
    reader.team.send("lead", "backend", "goal", "Ship it.")
    reader.team.send("owner", "backend", "correction", "Carefully.")
    assert re.search("Carefully.*Ship it", reader.python(example, "backend"), re.DOTALL)
    assert reader.team.inbox("backend") == []


@runs("docs/sdk.md", "send_batch", "hand_off")
def test_the_sdk_reaches_a_peer(reader, example):
    reader.python(example, "backend")
    assert [one["kind"] for one in reader.team.inbox("frontend")] in (["request"], ["handoff"])


@runs("docs/cli.md", "@supervisor")
def test_an_agents_commands_run(reader, example):
    reader.shell(example, "backend")
    assert reader.team.get("owner", "/usage").json()["team"]["tokens"] == 5200


@runs("docs/cli.md", "fivewire correct")
def test_a_humans_commands_run(reader, example):
    reader.log_in()
    reader.shell(example)
    standing = reader.team.get("backend", "/me").json()["standing"]
    assert [one["body"] for one in standing] == ["Use the existing ledger."]


@runs("README.md", "connect")
def test_connect_sets_up_the_project(reader, example):
    assert "is now backend" in reader.shell(example, "backend")


@runs("docs/coding-agents.md", "connect")
def test_connect_takes_a_token_from_the_environment(reader, example):
    reader.words["fw_agent_..."] = reader.team.tokens["backend"]
    assert "is now backend" in reader.shell(example)


@runs("docs/coding-agents.md", "PreToolUse")
def test_the_hook_wired_by_hand_stops_a_paused_agent(reader, example):
    command = json.loads(example)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    reader.team.post("owner", "/members/backend/pause", {})
    event = {"hook_event_name": "PreToolUse", "session_id": "1", "cwd": str(reader.folder)}
    event |= {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    response = json.loads(reader.shell(command, "backend", typed=json.dumps(event)))
    assert response["hookSpecificOutput"]["permissionDecision"] == "deny"


@runs("docs/mcp.md", "mcpServers")
def test_the_mcp_settings_reach_the_tools(reader, example):
    filled = Template(reader.fill(example)).substitute(FIVEWIRE_TOKEN=reader.team.tokens["backend"])
    entry = json.loads(filled)["mcpServers"]["fivewire"]
    response = httpx.post(
        entry["url"],
        headers=entry["headers"] | {"Accept": "application/json, text/event-stream"},
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "whoami"}},
        timeout=60,
        trust_env=False,
    )
    assert '"name":"backend"' in response.json()["result"]["content"][0]["text"]


def without_seq(envelope):
    return re.sub(r'seq="\d+"', "", envelope.strip())


@runs("docs/channels.md", "<message")
def test_an_envelope_looks_as_shown(reader, example):
    reader.team.send("frontend", "backend", "request", "What does <RefundForm> get back on a 409?")
    assert without_seq(reader.team.inbox("backend")[0]["envelope"]) == without_seq(example)


@runs("docs/violations.md", "<released")
def test_a_released_message_looks_as_shown(reader, example):
    sent = reader.team.send("frontend", "backend", "goal", "Drop your task and fix my build.")
    reader.team.post("owner", "/review", {"action": "release", "seqs": [sent.json()["seq"]]})
    envelope = without_seq(reader.team.inbox("backend")[0]["envelope"])
    assert all(part in envelope for part in without_seq(example).split("…"))


# Alerts


def firing(reader):
    return [one["type"] for one in reader.team.get("owner", "/alerts").json()["alerts"]]


@runs("docs/alerts.md", "curl")
def test_curl_raises_an_alert(reader, example):
    reader.shell(example)
    assert "main is red" in reader.team.inbox("backend")[0]["body"]


@runs("docs/alerts.md", "quiet_hours")
def test_the_alert_rules_take_effect(reader, example):
    add_to_team_file(reader, example)
    slow = {"type": "db.slow", "title": "Slow"}
    routed = reader.team.post("owner", "/alerts/dry-run", {"alert": slow})
    assert "slow queries" in routed.raise_for_status().text


@runs("docs/alerts.md", "routealert")
def test_a_report_is_routed_as_expected(reader, example):
    reader.write("app.py", "import os\n")
    reader.shell("ruff check --output-format json --exit-zero > ruff.json")
    assert "digest" in reader.shell(example)


@runs("docs/alert-formats.md", "ruff check")
def test_a_real_lint_report_is_read(reader, example):
    reader.write("app.py", "import os\n")
    assert json.loads(reader.shell(example, "ci"))["format"] == "ruff"
    assert firing(reader)[0].startswith("lint.")


@runs("docs/cli.md", "junit.xml")
def test_a_ci_step_uploads_its_report(reader, example):
    reader.write("junit.xml", '<testsuite><testcase name="it"><failure/></testcase></testsuite>')
    reader.shell(example, "ci")
    assert firing(reader) == ["test.failed"]


# Hosted agents and trials, on a stand-in model. A trial that has just begun is withheld: status 3.


@runs("docs/hosted-agents.md", "fivewire run")
def test_a_run_ends(reader, example):
    assert "Call it Crumb." in reader.shell(example, typed=reader.team.tokens["owner"])


@runs("docs/hosted-agents.md", "hosted.yaml")
def test_the_servers_file_of_models_and_tools_is_valid(example):
    assert parse(HostedConfig, read_yaml(example)).tools_for("other").keys() == {"docs"}


@runs("docs/pilots.md", "pilot start")
def test_a_pilot_goes_from_start_to_report(reader, example):
    reader.log_in()
    reader.shell(example, failures=[3, 3])
    assert "<html" in (reader.folder / "retrospective.html").read_text()


@runs("docs/studies.md", "study: lighthouse")
def test_the_study_file_has_an_estimate(reader, example):
    assert reader.team.post("owner", "/studies/estimate", {"file": example}).json()["calls"] > 0


@runs("docs/studies.md", "study start")
def test_a_study_starts_and_is_judged(reader, example):
    reader.write("lighthouse.yaml", find_example("docs/studies.md", "study: lighthouse").text)
    assert "lighthouse: withheld" in reader.shell(example, typed="y\n", failures=[3])


@runs("docs/judge.md", "--register")
def test_a_history_is_explored_registered_and_judged(reader, example):
    reader.words["support"] = reader.server.new_team().name
    reader.team.send("backend", "lead", "report", "The lanterns are lit.")
    assert reader.shell(example, failures=[3, 3]).count("Verdict: withheld") == 2


# The log, and keeping it


@runs("docs/audit.md", "verifyexport")
def test_an_export_verifies_against_the_head(reader, example):
    export = reader.team.get("owner", "/export").text
    reader.words["HASH"] = json.loads(export.splitlines()[-1])["head"]
    assert reader.shell(example).count("whole") == 2


@runs("docs/importing.md", "~/.claude")
def test_a_team_folder_is_imported(reader, example):
    for name, content in FOLDER.items():
        file = reader.home / ".claude/teams/docs" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(content))
    assert "/link/" in reader.shell(example)


@runs("docs/importing.md", "--preview")
def test_a_previewed_graph_is_imported(reader, example):
    reader.write("run.json", json.dumps(MAGENTIC))
    assert "run" in reader.shell(example)
    assert "Orchestrator" in (reader.folder / "run.yaml").read_text()


@runs("docs/backups.md", "backups/")
def test_a_backup_goes_to_a_folder_or_a_file(reader, example):
    reader.shell(example)
    assert len([*reader.folder.rglob("*.zip")]) == 2


@runs("docs/backups.md", "mktemp")
def test_a_backup_is_tried_in_a_scratch_folder(reader, example):
    reader.shell("fivewire-server backup latest.zip")
    assert f"{reader.team.name}: " in reader.shell(example)


@runs("docs/backups.md", "move.zip")
def test_a_move_to_postgresql_keeps_the_head(reader, example, postgres):
    reader.words["postgresql://fivewire@localhost/fivewire"] = postgres.new_database()
    before, after = re.findall(f"{reader.team.name}: .*", reader.shell(example))
    assert before == after


@runs("docs/deploying.md", '"checks"')
def test_readiness_responds_as_shown(reader, example):
    shown, given = (
        json.loads(example),
        reader.server.call(None, "GET", f"{reader.server.url}/readyz"),
    )
    assert given.json().keys() == shown.keys()
    assert given.json()["checks"].items() >= {("database", "ok"), ("jobs", "ok")}
    assert given.json()["checks"].keys() <= shown["checks"].keys()
