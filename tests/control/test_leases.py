import pytest

from channels_core.errors import Conflict, Forbidden, Invalid
from control.services import leases
from control.services.pauses import pause
from tests.control.helpers import alerts, gate, lease, lease_holders, lease_id, records
from tests.support.jobs import run_due
from tests.support.teams import MEMBERS


def test_the_gate_denies_an_edit_on_anothers_lease_and_names_the_holder(shop):
    lease(shop, "backend", "src/api/**")

    response = gate(shop, "frontend", paths=["README.md", "./SRC/api/views.py"])

    assert (response["decision"], response["cause"]) == ("deny", "lease")
    assert "backend holds the lease on src/api/**" in response["reason"]
    assert gate(shop, "backend", paths=["src/api/views.py"])["decision"] == "allow"
    assert gate(shop, "frontend", paths=["src/ui/a.ts"])["decision"] == "allow"


def test_reads_pass_and_an_unknown_tool_counts_as_an_edit(shop):
    shop.apply(gate={"read_only_tools": "Peek"})
    lease(shop, "backend", "a.py")
    tools = ["Read", "read_file", "view_image", "peek", "mystery"]
    causes = [gate(shop, "frontend", tool, paths=["a.py"])["cause"] for tool in tools]
    assert causes == [None, None, None, None, "lease"]


def test_a_conflict_alerts_both_once_however_often_it_is_retried(shop):
    lease(shop, "backend", "src")
    for _ in range(3):
        refusal = lease(shop, "frontend", "docs", "src/*.py")
        gate(shop, "frontend", paths=["src/a.py"])

    assert [each["holder"] for each in refusal["conflicts"]] == ["backend"]
    assert lease_holders(shop) == {"src": "backend"}
    assert len(records(shop, "lease.conflict")) == 1
    assert alerts(shop, "backend") == alerts(shop, "frontend")
    assert len(alerts(shop, "backend")) == 1


def test_a_shared_lease_keeps_out_only_those_without_a_share(shop):
    lease(shop, "backend", names=["staging-db"], shared=True)
    assert lease(shop, "frontend", names=["Staging-DB"], shared=True)["status"] == "granted"

    assert gate(shop, "frontend", "migrate", names=["staging-db"])["decision"] == "allow"
    assert gate(shop, "tester", "migrate", names=["staging-db"])["decision"] == "deny"
    assert lease(shop, "backend", names=["staging-db"])["status"] == "refused"
    assert lease(shop, "tester", "staging-db")["status"] == "granted"


def test_asking_again_keeps_the_same_lease(shop):
    assert lease_id(shop, "backend", "src/a.py") == lease_id(shop, "backend", "./src/A.py")
    assert lease_holders(shop) == {"src/a.py": "backend"}


def test_activity_renews_a_lease_and_silence_ends_it(shop, clock):
    lease(shop, "backend", "a.py", ttl="1m")
    for act in (
        lambda: gate(shop, "backend", "Bash"),
        lambda: shop.send("backend", "lead", "info"),
    ):
        clock.shift(50)
        act()
        run_due()
    clock.shift(59)
    run_due()
    assert lease_holders(shop) == {"a.py": "backend"}

    clock.shift(1)
    gate(shop, "backend", "Bash")
    assert lease_holders(shop) == {}
    run_due()
    assert alerts(shop, "backend") == ["Your leases have expired on: a.py"]


def test_a_late_former_holder_is_refused(shop, clock):
    old = lease_id(shop, "backend", "a.py", ttl="1m")
    clock.shift(60)
    assert gate(shop, "backend", paths=["a.py"], leases=[old])["cause"] == "lease"

    assert lease_id(shop, "frontend", "a.py") > old
    assert gate(shop, "backend", paths=["a.py"])["cause"] == "lease"
    for service in (leases.renew_lease, leases.release_leases):
        with pytest.raises(Conflict, match="ended"):
            shop.do("backend", service, old)
    assert lease_holders(shop) == {"a.py": "frontend"}


def test_only_an_operator_ends_anothers_lease_and_that_is_logged(shop):
    held = lease_id(shop, "backend", "a.py")
    with pytest.raises(Forbidden):
        shop.do("frontend", leases.release_leases, held)
    for name in ("lead", "viewer"):
        with pytest.raises(Forbidden):
            shop.do(name, leases.force_release_lease, held, "Mine")
    with pytest.raises(Invalid, match="reason"):
        shop.do("operator", leases.force_release_lease, held, " ")

    shop.do("operator", leases.force_release_lease, held, "It is stuck")

    [record] = records(shop, "lease.forced")
    assert (record.sender, record.details) == ("operator", {"reason": "It is stuck"})
    assert "It is stuck" in alerts(shop, "backend")[0]
    assert lease_holders(shop) == {}


def test_a_paused_agent_may_release_and_not_take(shop):
    lease(shop, "backend", "a.py", "b.py")
    shop.do("operator", pause, "backend")
    with pytest.raises(Conflict, match="paused"):
        lease(shop, "backend", "c.py")
    assert len(shop.do("backend", leases.release_leases)) == 2


def test_a_deactivated_holders_lease_runs_out(shop, clock):
    lease(shop, "frontend", "a.py")
    shop.apply(members={name: spec for name, spec in MEMBERS.items() if name != "frontend"})
    assert gate(shop, "backend", paths=["a.py"])["cause"] == "lease"
    clock.shift(900)
    run_due()
    assert len(records(shop, "lease.expired")) == 1
