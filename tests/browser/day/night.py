"""What 50 agents did before the operator came in: the real services, with the clock set back."""

import itertools
import json
from datetime import UTC, datetime, timedelta

import time_machine

from alerts.schemas import UploadQuery
from alerts.services.uploads import raise_alerts
from channels_core.log.transaction import open_log
from channels_core.teams.roster import server_actor
from channels_core.tokens import issue_token
from channels_core.vocabulary import AgentState
from control.schemas import Usage
from control.services import presence
from control.services.gate import check_gate
from control.services.usage import report_usage
from control.tool_calls import ToolCall
from tests.support.teams import LocalTeam

AREAS = {
    "api": "Ship partial refunds",
    "web": "Make checkout work by keyboard",
    "billing": "Move invoices to the new ledger",
    "search": "Bring search under 200 ms",
    "mobile": "Release the offline basket",
    "infra": "Upgrade the database",
    "docs": "Rewrite the API guide",
}
WORKERS = {f"{area}-{n}": f"{area}-lead" for area in AREAS for n in range(1, 7)}
SUPERVISORS = {"chief": "owner"} | {f"{area}-lead": "chief" for area in AREAS} | WORKERS
MEMBERS = {"owner": {"type": "human", "role": "admin"}, "ci": {"type": "system"}} | {
    name: {"type": "agent", "supervisor": above} for name, above in SUPERVISORS.items()
}
APPROVALS = {"rules": [{"tool": "Bash", "input": "git push", "why": "Pushing publishes the work"}]}
LOST, STUCK, LOOPING = "infra-3", "search-2", ("web-4", "web-5")


def write_history():
    """Returns the members' tokens."""
    morning = datetime.now(UTC)
    with time_machine.travel(morning - timedelta(days=3)) as clock:

        def ago(**span):
            clock.move_to(morning - timedelta(**span))

        shop = LocalTeam(members=MEMBERS, approvals=APPROVALS)
        with open_log(shop.team.pk) as log:
            programs = [name for name in MEMBERS if name != "owner"]
            tokens = {name: issue_token(log, server_actor(log.team_id), name) for name in programs}
        shop.do("chief", report_usage, Usage(tokens=9_000_000, money="100"))
        shop.send("chief", "owner", "done", "Last week's release is out")

        ago(hours=11)
        _set_goals(shop)
        ago(hours=9)
        _alert(shop, "docs-lead", type="build.failed", title="The guide does not build")
        _gate(shop, LOST, "Bash", command="pg_upgrade --check")
        ago(hours=8)
        title = "The guide does not build"
        _alert(shop, "docs-lead", type="build.failed", title=title, status="resolved")
        for name in WORKERS:
            if not name.startswith("mobile"):  # these never say what they use
                shop.do(name, report_usage, Usage(tokens=100_000, money="0.50"))
        ago(hours=3)
        shop.send("docs-lead", "chief", "done", "The API guide is rewritten")
        shop.send("mobile-lead", "chief", "done", "The offline basket is in both stores")
        _alert(shop, "billing-lead", type="job.failed", title="The nightly export failed")
        for minutes in range(40, 0, -3):
            ago(minutes=minutes)
            _gate(shop, STUCK, "Read", file_path=f"search/shard_{minutes}.py")
        ago(minutes=1)
        _start_loop(shop, *LOOPING)
        for name in SUPERVISORS.keys() - {LOST, STUCK}:
            shop.do(name, presence.declare_state, AgentState.IDLE)
    return tokens


def _set_goals(shop):
    goals = {"chief": shop.send("owner", "chief", "goal", "Ship the spring release")["seq"]}
    for name, above in list(SUPERVISORS.items())[1:]:
        area, _, part = name.partition("-")
        goal = AREAS[area] if part == "lead" else f"{AREAS[area]}: part {part}"
        goals[name] = shop.send(above, name, "goal", goal, cites=goals[above])["seq"]
    for name in SUPERVISORS:
        _read(shop, name)


def _read(shop, name):
    if messages := shop.inbox(name):
        shop.ack(name, *(message["seq"] for message in messages))


def _gate(shop, name, tool, **given):
    shop.do(name, check_gate, ToolCall(tool=tool, input=given))


def _alert(shop, owner, **alert):
    body = json.dumps({"severity": "error"} | alert).encode()
    shop.do("ci", raise_alerts, body, UploadQuery(to=owner))


def _start_loop(shop, one, other):
    for name, to in itertools.islice(itertools.cycle([(one, other), (other, one)]), 30):
        _read(shop, name)
        if shop.send(name, to, "info", "Thanks, any update?").get("held"):
            return
