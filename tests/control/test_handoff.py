import pytest

from agents.briefing import get_briefing
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.messages.corrections import withdraw_correction
from control.schemas import NewWork, Offer
from control.selectors import get_work
from control.services import work
from control.services.pauses import pause
from tests.control.helpers import alerts, gate, lease, lease_holders, lease_id, records
from tests.support.jobs import run_due
from tests.support.teams import MEMBERS


def start(shop, title="Refunds", **fields):
    return shop.do("backend", work.open_work, NewWork(title=title, **fields))["id"]


def offer(shop, item, to="frontend", by="backend"):
    return shop.do(by, work.offer_work, item, Offer(to=to, state="The API is done."))


def me(shop, name):
    return get_briefing(shop.roster, shop.actor(name))


def holder(shop, item):
    return get_work(shop.roster, shop.actor("viewer"), item)["holder"]


def test_the_holder_stays_responsible_until_the_peer_accepts(shop):
    item = start(shop)
    result = offer(shop, item)

    [message] = shop.inbox("frontend")
    assert (message["channel"], message["kind"]) == ("peer", "handoff")
    assert message["body"].endswith("The API is done.")
    assert me(shop, "frontend")["work"] == [result["work"]]
    assert holder(shop, item) == "backend"

    assert shop.do("frontend", work.accept_work, item) == shop.do(
        "frontend", work.accept_work, item
    )
    assert holder(shop, item) == "frontend"
    assert me(shop, "backend")["work"] == []
    with pytest.raises(Forbidden, match="held by frontend"):
        offer(shop, item)


def test_only_the_agent_named_can_accept_and_only_one_is_named(shop):
    item = start(shop)
    offer(shop, item)
    with pytest.raises(Conflict, match="not on offer to tester"):
        shop.do("tester", work.accept_work, item)
    with pytest.raises(Conflict, match="already offered"):
        offer(shop, item)


def test_rules_and_pauses_apply_to_an_offer(shop):
    item = start(shop)
    assert offer(shop, item, "tester")["violation"] == "wrong_kind"
    with pytest.raises(Invalid, match="Peers: frontend"):
        offer(shop, item, "@peers")
    shop.apply(mode="observe")
    with pytest.raises(Invalid, match="not a peer"):
        offer(shop, item, "tester")
    shop.do("operator", pause, "backend")
    result = offer(shop, item)
    assert (result["code"], result["work"]["status"]) == (409, "held")


@pytest.mark.parametrize(
    ("who", "service"), [("frontend", work.decline_work), ("backend", work.cancel_offer)]
)
def test_an_offer_that_was_ended_cannot_be_accepted(shop, who, service):
    item = start(shop)
    offer(shop, item)
    assert shop.do(who, service, item)["status"] == "held"
    with pytest.raises(Conflict):
        shop.do("frontend", work.accept_work, item)
    assert len(alerts(shop, "backend") + alerts(shop, "frontend")) == 1


def test_a_timeout_raises_one_alert_and_leaves_the_work_where_it_was(shop, clock):
    item = start(shop)
    offer(shop, item)
    clock.shift(600)
    with pytest.raises(Conflict):
        shop.do("frontend", work.accept_work, item)

    run_due()
    work.expire_offer(shop.team.pk, item)

    assert [record.recipient for record in records(shop, "handoff.timed_out")] == ["backend"]
    assert "backend still holds it" in alerts(shop, "backend")[0]
    assert offer(shop, item)["status"] == "accepted"


def test_leases_move_with_the_work_and_fence_off_the_former_holder(shop):
    item, other = start(shop), start(shop, "Search")
    old = lease_id(shop, "backend", "refunds/a.py", work=item)
    lease(shop, "backend", "refunds/**", "notes.md")
    lease(shop, "backend", "search", work=other)
    offer(shop, item)
    shop.do("frontend", work.accept_work, item)

    kept = {"notes.md": "backend", "search": "backend"}
    assert lease_holders(shop) == kept | {"refunds/a.py": "frontend", "refunds/**": "frontend"}
    assert gate(shop, "backend", leases=[old])["cause"] == "lease"
    shop.do("frontend", work.finish_work, item)
    assert lease_holders(shop) == kept


def test_all_leases_move_with_an_agents_only_work(shop):
    lease(shop, "backend", "a.py")
    item = start(shop)
    offer(shop, item)
    shop.do("frontend", work.accept_work, item)
    assert [each["target"] for each in me(shop, "frontend")["leases"]] == ["a.py"]


def test_a_standing_correction_is_copied_truthfully_and_withdrawn_everywhere(shop):
    seq = shop.send("operator", "backend", "correction", "No new tables", standing=True)["seq"]
    item = start(shop)
    offer(shop, item)
    shop.do("frontend", work.accept_work, item)

    [copy], [original] = gate(shop, "frontend")["standing"], gate(shop, "backend")["standing"]
    assert 'addressed_to="backend"' in copy["envelope"]
    assert "addressed_to" not in original["envelope"]
    [notice] = shop.inbox("frontend", channels=["alert"])
    assert "No new tables" in notice["envelope"]
    assert "follow it" in notice["envelope"]

    shop.do("operator", withdraw_correction, seq)

    assert gate(shop, "frontend")["standing"] == gate(shop, "backend")["standing"] == []
    notice, news = shop.inbox("frontend", channels=["alert"])
    assert "follow it" not in notice["envelope"]
    assert "withdrew" in news["body"]


def test_an_operator_rescues_work_whose_holder_has_left(shop):
    seq = shop.send("operator", "backend", "correction", standing=True)["seq"]
    item = start(shop)
    shop.apply(members={k: v for k, v in MEMBERS.items() if k not in ("backend", "tester")})
    with pytest.raises(Forbidden):
        shop.do("lead", work.assign_work, item, "frontend")

    assert shop.do("operator", work.assign_work, item, "frontend")["holder"] == "frontend"

    assert len(me(shop, "frontend")["standing"]) == 1
    shop.do("operator", withdraw_correction, seq)
    assert me(shop, "frontend")["standing"] == []


def test_a_plain_handoff_message_moves_nothing(shop):
    item = start(shop, key="k")
    assert shop.send("backend", "frontend", "handoff", f"Take {item}")["status"] == "accepted"
    assert start(shop, key="k") == item
    assert holder(shop, item) == "backend"
