import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from channels_core import rules
from channels_core.teams.graph import Graph
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse
from channels_core.vocabulary import Kind
from tests.support.teams import MEMBERS, LocalTeam, team_data

COMMON = {"request", "info", "question", "answer"}
ORDERS = {"goal", "instruction", "decision"}


def decision_for(sender, recipient, kind, replied_on=None, **team):
    graph = Graph(parse(TeamSpec, team_data(**team)))
    return rules.decide(graph, rules.Attempt(sender, recipient, Kind(kind), False, replied_on))


@pytest.mark.parametrize(
    ("sender", "recipient", "kind", "replied_on", "route", "channels"),
    [
        ("lead", "backend", "goal", None, "supervise", ("downstream", "upstream")),
        ("backend", "lead", "blocker", None, "report", ("upstream", "downstream")),
        ("backend", "frontend", "handoff", None, "peer", ("peer", "peer")),
        ("operator", "tester", "correction", None, "steer", ("sideways", "sideways")),
        ("tester", "operator", "question", None, "reply", ("sideways", "sideways")),
        ("tester", "operator", "answer", "steer", "reply", ("sideways", "sideways")),
        ("ci", "tester", "event", None, "signal", ("", "alert")),
        # The owner both supervises and steers the lead.
        ("owner", "lead", "goal", None, "supervise", ("downstream", "upstream")),
        ("owner", "lead", "correction", None, "steer", ("sideways", "sideways")),
        ("owner", "lead", "question", None, "steer", ("sideways", "sideways")),
        ("owner", "lead", "answer", "report", "supervise", ("downstream", "upstream")),
        ("lead", "owner", "question", None, "report", ("upstream", "downstream")),
        ("lead", "owner", "answer", "steer", "reply", ("sideways", "sideways")),
        ("lead", "owner", "answer", "supervise", "report", ("upstream", "downstream")),
    ],
)
def test_the_graph_decides_route_and_channels(sender, recipient, kind, replied_on, route, channels):
    assert decision_for(sender, recipient, kind, replied_on)[:4] == ("accepted", route, *channels)


@pytest.mark.parametrize(
    ("sender", "recipient", "kind", "replied_on", "violation", "in_observe_mode"),
    [
        ("backend", "frontend", "event", None, "claimed_identity", "refused"),
        ("lead", "backend", "correction", None, "forged_sideways", "refused"),
        ("ci", "backend", "correction", None, "forged_sideways", "refused"),
        ("backend", "ci", "correction", None, "forged_sideways", "refused"),
        ("backend", "ci", "info", None, "alert_reply", "refused"),
        ("backend", "fivewire", "info", None, "alert_reply", "refused"),
        ("backend", "lead", "answer", "signal", "alert_reply", "refused"),
        ("lead", "tester", "instruction", None, "no_route", "refused"),
        ("lead", "lead", "info", None, "no_route", "refused"),
        ("owner", "operator", "info", None, "no_route", "refused"),
        ("backend", "frontend", "decision", None, "peer_directive", "flagged"),
        ("backend", "lead", "goal", None, "upward_directive", "flagged"),
        ("lead", "owner", "goal", None, "upward_directive", "refused"),
        ("backend", "frontend", "done", None, "wrong_kind", "flagged"),
        ("backend", "operator", "info", None, "wrong_kind", "refused"),
        ("backend", "operator", "answer", None, "wrong_kind", "refused"),
        ("operator", "backend", "goal", None, "wrong_kind", "refused"),
    ],
)
def test_each_violation_is_named(sender, recipient, kind, replied_on, violation, in_observe_mode):
    enforced = decision_for(sender, recipient, kind, replied_on)
    observed = decision_for(sender, recipient, kind, replied_on, mode="observe")

    assert (enforced.status, enforced.violation) == ("refused", violation)
    assert (observed.status, observed.violation) == (in_observe_mode, violation)
    assert enforced.reason


def test_collaborators_limit_who_may_steer():
    members = MEMBERS | {"lead": MEMBERS["lead"] | {"collaborators": ["operator"]}}

    assert decision_for("operator", "lead", "correction", members=members).status == "accepted"
    assert decision_for("owner", "lead", "correction", members=members).status == "refused"
    assert decision_for("viewer", "lead", "correction", members=members).violation == "no_route"


def test_a_team_can_widen_and_tighten_a_route():
    peer = {"peer": {"allow": ["instruction"], "deny": ["request"]}}

    assert decision_for("backend", "frontend", "instruction", rules=peer).status == "accepted"
    assert decision_for("backend", "frontend", "request", rules=peer).violation == "wrong_kind"


@st.composite
def random_members(draw):
    humans = ["h0", "h1"]
    members = {name: {"type": "human"} for name in humans} | {"s0": {"type": "system"}}
    agents = []
    for number in range(draw(st.integers(2, 6))):
        agent = {"type": "agent", "supervisor": draw(st.sampled_from([None, *humans, *agents]))}
        others = [name for name in agents if name != agent["supervisor"]]
        agent["peers"] = draw(st.lists(st.sampled_from(others), max_size=1)) if others else []
        agent["collaborators"] = draw(st.none() | st.lists(st.sampled_from(humans), max_size=1))
        agents.append(f"a{number}")
        members[agents[-1]] = agent
    return members


def table_allows(members, sender, recipient, kind):
    """The channel in which the recipient may get this, by the table alone; replies aside."""
    one, other = members[sender], members[recipient]

    def steers(human, agent):
        listed = members[agent]["collaborators"]
        return listed is None or human in listed

    types = one["type"], other["type"]
    if types[1] == "system" or sender == recipient:
        return None
    if types[0] == "system":
        return "alert" if kind == "event" else None
    supervises = other.get("supervisor") == sender
    if types == ("human", "agent") and steers(sender, recipient):
        sideways = {"correction", "question"} | (set() if supervises else {"answer"})
        if kind in sideways:
            return "sideways"
    if supervises:
        return "upstream" if kind in COMMON | ORDERS else None
    if one.get("supervisor") == recipient:
        return "downstream" if kind in COMMON | {"report", "blocker", "proposal", "done"} else None
    if types == ("agent", "human"):
        return "sideways" if kind == "question" and steers(recipient, sender) else None
    if types == ("agent", "agent"):
        named = recipient in one["peers"] or sender in other["peers"]
        if named or one["supervisor"] == other["supervisor"]:
            return "peer" if kind in COMMON | {"handoff", "report", "proposal"} else None
    return None


@given(random_members())
def test_every_possible_send_is_ruled_as_the_table_says(members):
    graph = Graph(parse(TeamSpec, {"team": "t", "members": members}))
    for sender in members:
        for recipient in members:
            for kind in Kind:
                result = rules.decide(graph, rules.Attempt(sender, recipient, kind))
                channel = result.recipient_channel if result.status == "accepted" else None
                assert channel == table_allows(members, sender, recipient, kind)


@settings(max_examples=25)
@given(members=random_members(), mode=st.sampled_from(["enforce", "observe"]), data=st.data())
def test_nothing_that_the_table_forbids_is_delivered_with_authority(db, members, mode, data):
    names = st.sampled_from(list(members))
    attempt = st.tuples(names, names, st.sampled_from(Kind), st.sampled_from([0, 0, 0, 1]))
    team = LocalTeam.unique(members=members, mode=mode)
    expected = {name: set() for name in members}
    for sender, recipient, kind, claims in data.draw(st.lists(attempt, min_size=25, max_size=40)):
        result = team.send(sender, recipient, kind, **({"sender": "h0"} if claims else {}))
        if not claims and (channel := table_allows(members, sender, recipient, kind)):
            expected[recipient].add((result["seq"], channel, sender))

    for name in members:
        mail = [m for m in team.inbox(name, limit=1000) if m["sender"] != "fivewire"]
        flagged = [m for m in mail if m["violation"]]
        binding = {(m["seq"], m["channel"], m["sender"]) for m in mail if m not in flagged}
        assert binding == expected[name]
        for message in flagged:
            assert mode == "observe"
            assert members[name]["type"] == message["sender_type"] == "agent"
            assert message["channel"] not in ("sideways", "alert")
            assert "carries no authority" in message["envelope"]


@given(
    members=random_members(),
    widened=st.sampled_from(["supervise", "report", "peer", "steer"]),
    mode=st.sampled_from(["enforce", "observe"]),
    replied_on=st.sampled_from([None, "steer", "reply", "supervise", "peer"]),
)
def test_no_setting_lets_an_agent_write_to_an_agent_sideways(members, widened, mode, replied_on):
    everything = [kind for kind in Kind if kind not in ("correction", "event")]
    team = {
        "team": "t",
        "mode": mode,
        "members": members,
        "rules": {widened: {"allow": everything}},
    }
    graph = Graph(parse(TeamSpec, team))
    for sender in graph.agents:
        for recipient in graph.agents:
            for kind in Kind:
                result = rules.decide(
                    graph, rules.Attempt(sender, recipient, kind, False, replied_on)
                )
                assert result.recipient_channel not in ("sideways", "alert")
                assert result.status == "refused" or kind in everything
