from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from audit.selectors.replay import ReplayWindow, replay_rules
from channels_core import rules
from channels_core.log.history import head_seq
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse
from tests.support.teams import MEMBERS, LocalTeam, team_data

_NAMES = st.sampled_from(["owner", "lead", "backend", "frontend", "tester"])
_KINDS = st.sampled_from(["instruction", "info", "question", "answer", "correction"])
_MOVED = MEMBERS | {"tester": {"type": "agent", "supervisor": "lead"}}
_CHANGES = [
    {"mode": "observe"},
    {"members": _MOVED},
    {"rules": {"peer": {"allow": ["instruction"], "deny": ["info"]}}},
]


def replayed(team, window=None, **changes):
    proposed = parse(TeamSpec, team_data(team.name, **changes))
    return replay_rules(team.roster, team.actor("viewer"), proposed, window)


@settings(max_examples=20)
@given(st.lists(st.tuples(_NAMES, _NAMES, _KINDS), min_size=8), st.sampled_from(_CHANGES))
def test_it_predicts_what_the_changed_team_really_does(db, sends, change):
    today, changed = LocalTeam.unique(), LocalTeam.unique(**change)
    really = Counter()
    for send in sends:
        old, new = (team.send(*send) for team in (today, changed))
        if old["status"] != new["status"]:
            accepted = "observed" if "violation" in new else "let_through"
            really["refused" if new["status"] == "refused" else accepted] += 1
        elif old.get("route") != new.get("route"):
            really["rerouted"] += 1
    result = replayed(today, **change)
    assert (result.messages, +Counter(result.effects)) == (len(sends), really)


def test_an_answer_is_replayed_on_the_route_that_its_question_took(shop):
    asked = shop.send("owner", "lead", "question")["seq"]
    shop.send("lead", "owner", "answer", reply_to=asked)
    upstream = shop.send("lead", "owner", "answer")["seq"]
    [change] = replayed(shop, rules={"report": {"deny": ["answer"]}}).changes
    assert (change.messages, change.example) == (1, upstream)


def test_a_claimed_identity_stays_refused_and_a_removed_member_is_named(shop):
    shop.send("frontend", "backend", "goal", sender="owner")
    shop.send("tester", "backend", "report")
    members = {name: member for name, member in MEMBERS.items() if name != "tester"}
    [change] = replayed(shop, mode="observe", members=members).changes
    assert (change.effect, change.proposed.violation) == ("refused", "no_member")


def test_it_says_what_it_left_out_and_writes_nothing(shop):
    for _ in range(5):
        shop.send("frontend", "backend", "goal")
    head = head_seq(shop.team.pk)
    result = replayed(shop, ReplayWindow(most=2), mode="observe")
    assert (result.messages, result.left_out, result.effects["observed"]) == (2, head - 2, 2)
    assert head_seq(shop.team.pk) == head


def test_a_senders_contacts_are_listed_once_however_often_it_has_no_route(shop, monkeypatch):
    for recipient in ("lead", "frontend", "lead"):
        assert "backend" in shop.send("tester", recipient, "info")["detail"]
    scanned, contacts = [], rules.contacts
    monkeypatch.setattr(rules, "contacts", lambda *of: scanned.append(of[1]) or contacts(*of))

    assert replayed(shop, mode="observe").messages == 3
    assert scanned == ["tester"]
