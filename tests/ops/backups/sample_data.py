"""A team with something in most tables, made through a real server, and proof that it works."""

import hmac
import json
from contextlib import redirect_stdout
from io import BytesIO, TextIOWrapper

import httpx
from django.core.management import call_command

from tests.alerts.desk import failure, github_run, ruff
from tests.support.models import calls, ends, in_order, says
from tests.support.server import Team
from tests.support.services import eventually

PASSWORD = "correct horse battery staple"
ODD_TEXT = "환불 🧾 \\N \t tab,\r\n 'quotes' \"too\" \\. 100% %s"
LEAK = "hunter2-was-pasted-here"
HOSTED = "# kept as it was typed\ntools: {}\n"


def command_output(*arguments):
    """For `server.run`, which starts no process for each command. A failure raises."""
    with redirect_stdout(TextIOWrapper(BytesIO(), write_through=True)) as output:
        call_command(*arguments)
    return output.buffer.getvalue().decode()


def browser(server):
    return httpx.Client(base_url=server.url, trust_env=False, follow_redirects=True, timeout=60)


def submit(pages, path, **fields):
    pages.get(path).raise_for_status()
    return pages.post(path, data=fields | {"csrfmiddlewaretoken": pages.cookies["csrftoken"]})


def deliver(team, hook, number):
    body = json.dumps(github_run("failure", number, branch=f"change-{number}")).encode()
    signature = hmac.digest(hook["secret"].encode(), body, "sha256").hex()
    headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Delivery": str(number)}
    url = team.server.url + httpx.URL(hook["url"]).path
    return team.server.call(None, "POST", url, headers, content=body).raise_for_status().json()


def fill(server, model, service):
    """Returns what `check_works` needs. The receiver is left with notifications to send."""
    (server.home / "hosted.yaml").write_text(HOSTED)
    rules = {"timeout": "365d", "rules": [{"tool": "Bash", "input": "git push"}]}
    team = server.new_team("shop", approvals=rules, budgets={"team": {"tokens": 10**7}})

    def post(member, path, body=None):
        return team.post(member, path, body).raise_for_status()

    goal = team.send("owner", "lead", "goal", "Ship the refund endpoint").json()["seq"]
    unread = team.send("lead", "backend", "instruction", ODD_TEXT, key="k1", cites=goal).json()
    team.send("owner", "backend", "correction", "Use the existing client", standing=True)
    assert team.send("frontend", "backend", "instruction", "Do it my way").status_code == 403
    leak = team.send("backend", "lead", "report", LEAK).json()["seq"]
    post("owner", f"/messages/{leak}/redact", {"reason": "a secret"})
    post("backend", "/gate", {"tool": "Bash", "input": {"command": "git push"}})
    post("backend", "/usage", {"tokens": 1200, "money": "0.35", "key": "u1"})
    post("backend", "/work", {"title": "Refunds"})
    post("owner", "/members/tester/pause")

    model.script = in_order(says("Friday") + calls("save_note", text="Launch on Friday") + ends())
    new_run = {"goal": "Plan the launch", "pattern": "roundtable", "agents": 2}
    run = post("owner", "/runs", new_run).json()["id"]
    eventually(lambda: team.get("owner", f"/runs/{run}").json()["status"] == "ended", 60)

    service.status = 500
    post("owner", "/receivers", {"name": "chat", "url": service.url})
    hook = post("owner", "/webhooks", {"name": "hub", "kind": "github", "to": "frontend"}).json()
    deliver(team, hook, 1)
    post("ci", "/alerts?to=frontend", failure())
    post("ci", "/alerts?to=frontend", ruff(3))
    post("owner", "/silences", {"match": {"type": "disk.*"}, "duration": "1h"})

    with browser(server) as pages:
        pages.get(team.login_link("owner"))
        saved = submit(pages, "/teams/shop/account/", new=PASSWORD, again=PASSWORD)
        assert "Your password is saved" in saved.text
        session = pages.cookies["fivewire_session"]
    hook = {"url": httpx.URL(hook["url"]).path, "secret": hook["secret"]}
    return {"tokens": team.tokens, "unread": unread, "hook": hook, "run": run, "session": session}


def check_works(server, known, service):
    """Starts the server, and leaves it running."""
    service.status = 200
    service.received.clear()
    team = Team(server.start(), "shop", known["tokens"])
    waiting = {message["seq"]: message["body"] for message in team.inbox("backend")}
    assert waiting[known["unread"]["seq"]] == ODD_TEXT
    assert "Use the existing client" in waiting.values()
    goal = team.get("owner", f"/messages/{known['unread']['seq']}/trace").json()
    assert goal["outcome"] == "human"
    [cites] = [m["seq"] for m in team.inbox("lead") if m["kind"] == "goal"]
    again = team.send("lead", "backend", "instruction", ODD_TEXT, key="k1", cites=cites)
    assert again.json() == known["unread"]
    assert team.post("tester", "/gate", {"tool": "Read"}).json()["cause"] == "paused"
    spent = team.post("backend", "/usage", {"tokens": 1200, "money": "0.35", "key": "u1"})
    assert spent.json()["tokens"] == 1200

    def found(words):
        result = team.get("owner", "/search", q=words).json()
        return None if result["unindexed"] else [m["body"] for m in result["messages"]]

    assert eventually(lambda: found("환불"), 60) == [ODD_TEXT]
    assert not found(LEAK)
    run = team.get("owner", f"/runs/{known['run']}").json()
    assert [note["text"] for note in run["notes"]] == ["Launch on Friday"]
    assert deliver(team, known["hook"], 2)["new"] == 1

    team.post("owner", "/receivers/chat/test").raise_for_status()  # which ends its backoff
    eventually(lambda: "main is red" in str(service.received), 60)
    eventually(lambda: not team.get("owner", "/receivers").json()["receivers"][0]["waiting"], 60)

    with browser(server) as pages:
        signed_in = submit(pages, "/sign-in/", team="shop", name="owner", password=PASSWORD)
        assert signed_in.url.path == "/teams/shop/"
        for page in ("agents/backend/", "alerts/", f"runs/{known['run']}/", "violations/"):
            assert pages.get(f"/teams/shop/{page}").status_code == 200, page
    server.run(command_output, "verify", "shop")
