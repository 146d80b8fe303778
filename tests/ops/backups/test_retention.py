"""What is stored beside the log neither outlives a team's retention nor grows while it idles."""

from django.apps import apps

from audit.tasks import apply_retention
from channels_core.jobs.queue import schedule_recurring
from channels_core.log.verification import verify_log
from channels_core.models import SendKey
from control import schemas as control_schemas
from control.models import UsageMark
from control.schemas import Usage
from control.services import approvals, work
from control.services.usage import report_usage
from tests.alerts.desk import Desk, failure
from tests.control.helpers import gate
from tests.support.jobs import run_due
from tests.support.retention import all_stored_text, read_everything

DAY = 24 * 3600


def guard(shop, timeout):
    shop.apply(retention="7d", approvals={"timeout": timeout, "rules": [{"tool": "Bash"}]})


def decide(shop, command, approve):
    asked = gate(shop, "backend", "Bash", input=command)["approval"]
    shop.do("owner", approvals.decide_approval, asked, approve=approve, reason=f"About {command}")


def let_pass(shop, clock, days):
    read_everything(shop)
    clock.shift(days * DAY)
    run_due()
    read_everything(shop)
    apply_retention()


def test_no_table_holds_text_past_the_retention(clock, shop):
    guard(shop, "1h")
    shop.send("lead", "backend", "info", "walrus", key="walrus")
    shop.send("lead", "@subordinates", "info", "walrus", key="walruses")
    decide(shop, "feed walrus", approve=True)
    gate(shop, "backend", "Bash", input="feed walrus")
    decide(shop, "wash walrus", approve=False)
    job = shop.do("backend", work.open_work, control_schemas.NewWork(title="walrus"))
    shop.do("backend", work.finish_work, job["id"])
    shop.do("backend", report_usage, Usage(tokens=5, key="walrus"))
    let_pass(shop, clock, days=6)
    assert all_stored_text().count("walrus") > 20
    let_pass(shop, clock, days=2)
    assert "walrus" not in all_stored_text()
    assert not verify_log(shop.team).fault


def test_what_is_recent_or_still_binds_stays(clock, shop):
    guard(shop, "30d")
    shop.send("lead", "backend", "info", key="old")
    decide(shop, "deploy", approve=True)
    decide(shop, "wipe", approve=False)
    job = shop.do("backend", work.open_work, control_schemas.NewWork(title="Refunds"))
    shop.do("backend", report_usage, Usage(tokens=5, session="long"))
    let_pass(shop, clock, days=6)
    first = shop.send("lead", "backend", "info", key="new")
    shop.do("backend", report_usage, Usage(tokens=1, key="new"))
    let_pass(shop, clock, days=2)

    assert list(SendKey.objects.values_list("key", flat=True)) == ["new"]
    assert shop.send("lead", "backend", "info", key="new") == first
    assert UsageMark.objects.count() == 2
    assert shop.do("backend", report_usage, Usage(tokens=7, session="long"))["tokens"] == 8
    assert gate(shop, "backend", "Bash", input="wipe")["cause"] == "declined"
    assert gate(shop, "backend", "Bash", input="deploy")["cause"] is None
    shop.do("backend", work.finish_work, job["id"])


def test_no_table_grows_while_a_team_idles(clock, db):
    desk = Desk(clock)
    desk.apply(retention="1d")
    desk.post(failure())
    desk.send("owner", "lead", "goal", key="k")
    schedule_recurring()

    def rows_after(days):
        for _ in range(2 * days):
            read_everything(desk)
            clock.shift(DAY / 2)
            run_due()
        return {model._meta.label: model.objects.count() for model in apps.get_models()}

    settled, later = rows_after(5), rows_after(10)
    assert {name: rows for name, rows in later.items() if rows > settled[name]} == {}
