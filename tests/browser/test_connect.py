import json
import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect


def test_the_panels_command_connects_a_cli_and_the_panel_turns_green(visit, team, tmp_path):
    page = visit(team, "owner", "agents/backend/")
    page.locator("#connect-note a").click()
    page.get_by_text("Gemini CLI", exact=True).click()
    page.get_by_role("button", name="Issue a token").click()
    expect(page.get_by_text("cannot be shown again")).to_be_visible()
    command = page.locator("pre:visible")
    expect(command).to_have_count(1)  # the stylesheet hides the other tabs
    expect(command).to_contain_text("connect gemini")

    project = tmp_path / "project"
    project.mkdir()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    shell = {"shell": True, "check": True, "cwd": project, "env": {"HOME": tmp_path, "PATH": path}}
    subprocess.run(command.inner_text(), **shell)
    expect(page.locator("#contact")).to_contain_text("Waiting for first connection")

    hooks = json.loads((project / ".gemini/settings.json").read_text())["hooks"]
    event = b'{"hook_event_name": "SessionStart", "session_id": "one"}'
    subprocess.run(hooks["SessionStart"][0]["hooks"][0]["command"], input=event, **shell)
    expect(page.locator("#contact.ok")).to_contain_text("Connected")

    page.reload()
    assert "fw_agent_" not in page.content()
    page.get_by_role("link", name="Open agent").click()
    expect(page.locator("#seen").get_by_role("link", name="Connect")).to_be_visible()
    expect(page.locator("#connect-note")).to_have_count(0)


def test_only_an_admin_gets_a_token_and_only_an_agents(visit, team):
    def post(page, name):
        form = {one.get_attribute("name"): one.input_value() for one in fields(page)}
        return page.request.post(page.url.replace("backend", name), form=form)

    def fields(page):
        return page.locator(".connect input[type=hidden]").all()

    operator = visit(team, "operator", "agents/backend/connect/")
    expect(operator.locator("pre:visible")).to_have_text(re.compile("^fivewire connect claude"))
    expect(operator.get_by_role("button", name="Issue a token")).to_have_count(0)
    assert post(operator, "backend").status == 403

    owner = visit(team, "owner", "agents/backend/connect/")
    assert post(owner, "operator").status == 404
    assert "fw_agent_" in post(owner, "backend").text()
    assert post(owner, "backend").status == 409
