import re

import pytest

from channels_core.errors import Unauthorized
from channels_core.registry import registry
from channels_core.teams.spec import Limits
from channels_core.teams.team_file import read_team
from channels_core.tokens import authenticate_token, issue_token, list_tokens
from channels_core.vocabulary import DEFAULT_KINDS, Kind, Route
from tests.support.teams import MEMBERS

SETTINGS = "/teams/shop/settings/"
USUAL_GRID = {route.value: [k.value for k in kinds] for route, kinds in DEFAULT_KINDS.items()}


def secret_in(response):
    return re.search(r'id="secret">([^<]+)', response.text)[1]


def test_it_adds_a_member_with_only_the_fields_of_its_type(shop, owner):
    given = {"supervisor": "lead", "peers": ["tester"], "role": "admin", "about": "Writes"}
    owner.submit(f"{SETTINGS}new-member/", name="docs", type="agent", **given)
    owner.submit(f"{SETTINGS}new-member/", name="ann", type="human", **given)
    members = shop.roster.spec.as_data()["members"]
    assert members["ann"] == {"type": "human", "role": "admin", "about": "Writes"}
    assert members["docs"] == {"type": "agent"} | {k: v for k, v in given.items() if k != "role"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("LEAD", "already has"), ("a b", "is not a name"), ("fivewire", "reserved")],
)
def test_a_refusal_names_the_cause_and_keeps_what_was_typed(shop, owner, name, cause):
    response = owner.submit(f"{SETTINGS}new-member/", name=name, type="agent", about="<b>x")
    assert response.status_code in (409, 422)
    assert cause in response.text
    assert 'value="&lt;b&gt;x"' in response.text
    assert shop.roster.spec.members.keys() == MEMBERS.keys()


def test_it_edits_who_may_steer(shop, owner):
    page = f"{SETTINGS}members/backend/"
    owner.submit(page, supervisor="lead", steered_by="some", collaborators=["operator"])
    assert not shop.roster.graph.may_steer("owner", "backend")
    owner.submit(page, supervisor="lead", steered_by="all", collaborators=["operator"])
    assert shop.roster.graph.may_steer("owner", "backend")
    assert owner.get(f"{SETTINGS}members/nobody/").status_code == 404


def test_the_last_admin_stays(owner):
    assert "no admin" in owner.submit(f"{SETTINGS}members/owner/", role="viewer").text
    assert "no admin" in owner.submit(f"{SETTINGS}members/owner/deactivate/").text


def test_deactivating_moves_subordinates_up_and_revokes_tokens(shop, owner):
    token = shop.do("owner", issue_token, "backend")
    owner.submit(f"{SETTINGS}members/backend/deactivate/")
    assert shop.roster.graph.supervisor("tester") == "lead"
    assert "Reactivate backend" in owner.get(SETTINGS).text
    with pytest.raises(Unauthorized):
        authenticate_token(token)


def test_the_grid_changes_what_is_delivered_but_not_the_guarantees(shop, owner):
    grid = USUAL_GRID | {"peer": ["instruction"], "steer": [], "signal": []}
    assert owner.submit(f"{SETTINGS}rules/", mode="enforce", **grid).status_code == 302
    assert shop.send("backend", "frontend", "instruction")["status"] == "accepted"
    assert shop.send("backend", "frontend", "info")["status"] == "refused"
    assert shop.roster.graph.kinds[Route.STEER] == {Kind.CORRECTION}
    forged = owner.submit(f"{SETTINGS}rules/", mode="enforce", **grid | {"peer": ["correction"]})
    assert "cannot be allowed" in forged.text


def test_the_limits_form_follows_the_model(shop, owner):
    page = f"{SETTINGS}limits/"
    assert all(f'name="{name}"' in owner.get(page).text for name in Limits.model_fields)
    assert "not a duration" in owner.submit(page, lost_after="soon").text
    owner.submit(page, lost_after="90s", delivery_attempts="7")
    assert shop.roster.spec.as_data()["limits"] == {"delivery_attempts": 7, "lost_after": "90s"}


@pytest.mark.parametrize(
    ("page", "fields", "part"),
    [
        ("limits/", {"lost_after": "1h"}, "limits"),
        (
            "rules/",
            USUAL_GRID | {"mode": "observe", "peer": DEFAULT_KINDS[Route.PEER] - {"info"}},
            "mode",
        ),
        ("members/ci/", {"about": "Builds"}, "members"),
        ("members/ci/deactivate/", {}, "members"),
        ("new-member/", {"name": "docs", "type": "agent"}, "members"),
    ],
)
def test_a_form_leaves_the_rest_alone_even_if_it_changed_meanwhile(
    shop, owner, monkeypatch, page, fields, part
):
    monkeypatch.setitem(registry().section_checks, "alerts", lambda section, spec: section)
    shop.apply(rules={"peer": {"deny": ["info"]}})
    opened = owner.open(SETTINGS + page)
    shop.apply(rules={"peer": {"deny": ["info"]}}, about="Shoes", alerts={"kept": True})
    before = shop.roster.spec.as_data()
    fields = {k: list(v) if isinstance(v, frozenset) else v for k, v in fields.items()}
    assert owner.post(SETTINGS + page, opened | fields).status_code == 302
    after = shop.roster.spec.as_data()
    assert [key for key in before | after if before.get(key) != after.get(key)] == [part]


def test_the_file_goes_round_and_a_stale_one_is_refused(shop, owner):
    page, text = f"{SETTINGS}file/", owner.get(f"{SETTINGS}file/export/").text
    assert read_team(text) == shop.roster.spec
    assert "nearest valid one" in owner.submit(page, text=f"{text}mdoe: x").text
    opened = owner.open(page)
    assert owner.post(page, opened | {"text": f"{text}about: First"}).status_code == 302
    stale = owner.post(page, opened | {"text": f"{text}about: Second"})
    assert stale.status_code == 409
    assert "about: Second" in stale.text
    assert shop.roster.spec.about == "First"
    assert "changed about" in owner.get(f"{SETTINGS}history/").text


def test_only_an_admin_reads_sections_that_may_hold_secrets(shop, owner, signed_in, monkeypatch):
    monkeypatch.setitem(registry().section_checks, "alerts", lambda section, spec: section)
    shop.apply(alerts={"hook": "s3cret"})
    assert "s3cret" in owner.get(f"{SETTINGS}file/").text
    assert "s3cret" not in signed_in("operator").get(f"{SETTINGS}file/").text


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        ("tokens/", {"member": "ci"}),
        ("people/", {"member": "viewer"}),
        ("connect/", {"name": "új"}),
    ],
)
def test_a_secret_is_shown_once_and_a_reload_issues_nothing(shop, owner, page, fields):
    sent = owner.open(SETTINGS + page) | fields
    secret = secret_in(owner.post(SETTINGS + page, sent))
    logged = shop.do("owner", lambda log, actor: log.seq)
    reloaded = owner.post(SETTINGS + page, sent)
    assert reloaded.status_code == 409
    assert secret not in reloaded.text + owner.get(SETTINGS + page).text + str(owner.session.load())
    assert shop.do("owner", lambda log, actor: log.seq) == logged
    offered = re.search(r'name="after" value="(\d+)"', reloaded.text)[1]
    assert secret_in(owner.post(SETTINGS + page, sent | {"after": offered})) != secret


@pytest.mark.parametrize(("member", "offered"), [("backend", True), ("ci", False)])
def test_an_agents_new_token_leads_to_its_connect_panel(owner, member, offered):
    page = owner.submit(f"{SETTINGS}tokens/", member=member).text
    assert (f'href="/teams/shop/agents/{member}/connect/"' in page) == offered


def test_no_link_is_made_for_an_agent_and_no_agent_takes_a_humans_name(owner):
    assert owner.submit(f"{SETTINGS}people/", member="backend").status_code == 422
    assert owner.submit(f"{SETTINGS}connect/", name="viewer").status_code == 409


def test_it_revokes_only_this_teams_tokens(shop, owner, lab):
    ours, theirs = (authenticate_token(cast.do("owner", issue_token, "ci")) for cast in (shop, lab))
    assert owner.press(f"{SETTINGS}tokens/{theirs.token_id}/revoke/").status_code == 404
    assert owner.press(f"{SETTINGS}tokens/{ours.token_id}/revoke/").status_code == 302
    revoked = [[bool(t["revoked_at"]) for t in list_tokens(c.team.pk)] for c in (shop, lab)]
    assert revoked == [[True], [False]]
