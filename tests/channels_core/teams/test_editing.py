import pytest

from channels_core import needs, tokens
from channels_core.errors import Conflict, Forbidden, Invalid, Unauthorized
from channels_core.log.transaction import open_log
from channels_core.models import LogRow, Member, Token
from channels_core.team_changes import edit_team
from tests.support.teams import MEMBERS, LocalTeam

WITHOUT_TESTER = {name: member for name, member in MEMBERS.items() if name != "tester"}


def test_an_edit_is_logged_and_leaves_history_as_it_was(shop):
    before = shop.send("backend", "frontend", "info")["seq"]

    changes = shop.apply(members=MEMBERS | {"frontend": {"type": "agent", "supervisor": "backend"}})

    after = shop.send("backend", "frontend", "info")["seq"]
    assert changes == ["changed frontend"]
    rows = LogRow.objects.filter(team=shop.team, seq__range=(before, after)).order_by("seq")
    assert list(rows.values_list("kind", "recipient_channel", "rules_version")) == [
        ("info", "peer", 1),
        ("team.changed", "", 2),
        ("info", "upstream", 2),
    ]


def test_applying_the_same_file_changes_nothing(shop):
    assert shop.apply() == []
    assert shop.roster.rules_version == 1


def test_a_removed_member_is_deactivated_and_keeps_its_inbox_but_not_its_tokens(shop):
    secret = shop.do("owner", tokens.issue_token, "tester")
    shop.send("backend", "tester", "instruction", "Run the suite")

    shop.apply(members=WITHOUT_TESTER)
    assert not Member.objects.get(team=shop.team, name="tester").active
    assert shop.send("backend", "tester", "info")["code"] == 422

    shop.apply()
    assert [message["body"] for message in shop.inbox("tester")] == ["Run the suite"]
    with pytest.raises(Unauthorized):
        tokens.authenticate_token(secret)


@pytest.mark.parametrize("name", ["tester", "Tester"])
def test_an_agents_name_can_never_become_a_humans(shop, name):
    shop.apply(members=WITHOUT_TESTER)

    with pytest.raises(Invalid, match="tester"):
        shop.apply(members=WITHOUT_TESTER | {name: {"type": "human"}})


def test_team_names_that_look_alike_are_refused(shop):
    with pytest.raises(Conflict):
        LocalTeam("SHOP")


@pytest.mark.parametrize("name", ["operator", "viewer", "lead", "ci"])
def test_only_an_admin_edits_and_issues_tokens(shop, name):
    with pytest.raises(Forbidden):
        shop.do(name, edit_team, lambda data: data.update(mode="observe"))
    with pytest.raises(Forbidden):
        shop.do(name, tokens.issue_token, "owner")


def test_an_admin_cannot_leave_the_team_without_one(shop):
    with pytest.raises(Invalid, match="no admin"):
        shop.do("owner", edit_team, lambda data: data["members"]["owner"].update(role="viewer"))


def test_an_edit_that_was_rolled_back_is_not_remembered(shop):
    def edit_then_fail():
        with open_log(shop.team.pk) as log:
            edit_team(log, shop.actor("owner"), lambda data: data.update(mode="observe"))
            raise RuntimeError

    with pytest.raises(RuntimeError):
        edit_then_fail()
    assert shop.send("backend", "frontend", "goal")["status"] == "refused"


def test_a_token_is_stored_only_as_a_hash(shop):
    secret = shop.do("owner", tokens.issue_token, "lead")

    assert tokens.authenticate_token(secret).name == "lead"
    assert secret[9:-4] not in str([*Token.objects.values(), *LogRow.objects.values()])


def test_a_humans_new_token_is_announced(shop):
    shop.do("owner", tokens.issue_token, "lead")
    shop.do("owner", tokens.issue_token, "operator")

    [need] = needs.open_needs(shop.team.pk)
    assert (need.reason, need.member) == ("credential", "operator")
