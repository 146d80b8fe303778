import pytest

from audit.selectors.trace import trace_action, trace_message
from channels_core.errors import Forbidden
from channels_core.messages.corrections import withdraw_correction
from control import schemas as control_schemas
from control.services import work
from control.services.gate import check_gate
from control.tool_calls import ToolCall


def hand(shop, sender, to, kind, **fields):
    """Send a message, and have its recipient read it."""
    seq = shop.send(sender, to, kind, **fields)["seq"]
    shop.inbox(to)
    return seq


def trace(shop, seq):
    return trace_message(shop.roster, shop.actor("viewer"), seq)


def links(traced):
    return [(step.entry.sender, step.link) for step in traced.steps]


@pytest.fixture
def goal(shop):
    return hand(shop, "owner", "lead", "goal")


def test_replies_and_citations_lead_to_the_human_verified(shop, goal):
    order = hand(shop, "lead", "backend", "instruction", cites=goal)
    traced = trace(shop, hand(shop, "backend", "lead", "done", reply_to=order))

    assert links(traced) == [("backend", "start"), ("lead", "reply"), ("owner", "citation")]
    assert (traced.outcome, traced.verified) == ("human", True)
    assert traced.by_orders


def test_with_no_link_the_newest_order_that_was_read_is_inferred(shop, goal):
    shop.send("operator", "lead", "correction")  # never read

    traced = trace(shop, hand(shop, "lead", "backend", "instruction"))

    assert (traced.steps[-1].entry.seq, traced.outcome, traced.verified) == (goal, "human", False)


def test_a_withdrawn_correction_authorises_nothing_after_it(shop, clock):
    correction = hand(shop, "operator", "backend", "correction")
    before = hand(shop, "backend", "tester", "instruction", cites=correction)
    clock.shift(1)
    shop.do("operator", withdraw_correction, correction)
    after = hand(shop, "backend", "tester", "instruction", cites=correction)

    assert (trace(shop, before).outcome, trace(shop, after).outcome) == ("human", "none")


def test_an_order_with_nothing_behind_it_says_so(shop):
    assert trace(shop, hand(shop, "frontend", "backend", "request")).outcome == "none"
    order = hand(shop, "lead", "backend", "goal")
    assert trace(shop, hand(shop, "backend", "lead", "done", reply_to=order)).outcome == "agent"


def test_no_authority_passes_through_a_peers_order(shop, goal):
    shop.apply(mode="observe")
    hand(shop, "lead", "frontend", "goal", cites=goal)
    overreach = hand(shop, "frontend", "backend", "instruction")
    request = hand(shop, "frontend", "backend", "request")

    obeyed = trace(shop, hand(shop, "backend", "frontend", "report", reply_to=overreach))
    helped = trace(shop, hand(shop, "backend", "frontend", "answer", reply_to=request))

    assert obeyed.outcome == "none"
    assert "not an order" in helped.summary


def test_a_humans_question_is_not_an_order(shop):
    asked = hand(shop, "operator", "lead", "question")

    traced = trace(shop, hand(shop, "lead", "backend", "instruction", cites=asked))

    assert (traced.steps[-1].binds, traced.by_orders) == (False, False)
    assert "operator's question, which is not an order" in traced.summary


def test_a_peer_gains_no_authority_by_citing_a_human(shop):
    correction = hand(shop, "operator", "frontend", "correction")

    traced = trace(shop, hand(shop, "frontend", "backend", "request", cites=correction))

    assert not traced.by_orders
    assert "lends no authority" in traced.summary


def test_a_gated_action_is_traced_through_an_accepted_handoff(shop, goal, clock):
    hand(shop, "lead", "frontend", "goal", cites=goal)
    piece = shop.do("frontend", work.open_work, control_schemas.NewWork(title="Refund form"))["id"]
    shop.do(
        "frontend", work.offer_work, piece, control_schemas.Offer(to="backend", state="Half done")
    )
    shop.inbox("backend")
    shop.do("backend", check_gate, ToolCall(tool="Edit"))
    clock.shift(1)
    shop.do("backend", work.accept_work, piece)
    shop.do("backend", check_gate, ToolCall(tool="Edit"))

    before, after = (
        trace_action(shop.roster, shop.actor("viewer"), "backend", n)[1] for n in (1, 2)
    )

    assert (before.steps, before.outcome) == ([], "none")
    assert links(after) == [("frontend", "handoff"), ("lead", "order"), ("owner", "citation")]


def test_an_agent_cannot_trace(shop, goal):
    with pytest.raises(Forbidden):
        trace_message(shop.roster, shop.actor("lead"), goal)
