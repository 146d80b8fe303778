import httpx
import pytest

CALLS = [
    ("GET", "/team/file", None),
    ("PUT", "/team/file", {"yaml": "team: x"}),
    ("GET", "/tokens", None),
    ("POST", "/tokens", {"member": "owner"}),
    ("DELETE", "/tokens/1", None),
    ("GET", "/people", None),
    ("POST", "/people/viewer/reset", None),
    ("GET", "/invitations", None),
    ("POST", "/invitations", {"name": "ann"}),
    ("DELETE", "/invitations/ann", None),
]


def call(team, member, method, path, body=None):
    return team.server.call(team.tokens.get(member), method, path, json=body)


@pytest.mark.parametrize(("method", "path", "body"), CALLS)
def test_it_is_for_admins(team, method, path, body):
    callers = [None, "operator", "lead", "ci"]
    assert [call(team, who, method, path, body).status_code for who in callers] == [401, *[403] * 3]


def test_it_applies_a_file_unless_it_is_stale_or_for_another_team(team):
    read = team.get("owner", "/team/file").json()
    edited = read | {"yaml": read["yaml"].replace("enforce", "observe")}
    assert call(team, "owner", "PUT", "/team/file", edited).json()["changes"] == ["changed mode"]
    assert call(team, "owner", "PUT", "/team/file", read).status_code == 409
    foreign = {"yaml": read["yaml"].replace(team.name, "other")}
    assert call(team, "owner", "PUT", "/team/file", foreign).status_code == 422


def test_it_issues_lists_and_revokes_tokens(team, server):
    issued = team.post("owner", "/tokens", {"member": "lead", "label": "laptop"}).json()
    secret, path = issued.pop("token"), f"/tokens/{issued['id']}"
    assert team.get("owner", "/tokens").json()["tokens"][0] == issued
    assert call(server.new_team(), "owner", "DELETE", path).status_code == 404
    assert server.call(secret, "GET", "/inbox").status_code == 200
    assert call(team, "owner", "DELETE", path).json()["revoked_at"]
    assert server.call(secret, "GET", "/inbox").status_code == 401
    assert issued["id"] not in [t["id"] for t in team.get("owner", "/tokens").json()["tokens"]]


def test_it_invites_lists_and_withdraws(team, server):
    made = call(team, "owner", "POST", "/invitations", {"name": "ann", "role": "Viewer"})
    assert made.status_code == 201
    listed, url = made.json(), made.json()["url"]
    del listed["url"]
    assert (listed["name"], listed["role"], listed["invited_by"]) == ("ann", "viewer", "owner")
    assert team.get("owner", "/invitations").json() == {"invitations": [listed]}
    assert call(server.new_team(), "owner", "DELETE", "/invitations/ann").status_code == 404
    assert httpx.get(url, trust_env=False).status_code == 200
    assert call(team, "owner", "DELETE", "/invitations/ann").json() == listed
    assert httpx.get(url, trust_env=False).status_code == 410
    assert team.get("owner", "/invitations").json() == {"invitations": []}
    misspelt = call(team, "owner", "POST", "/invitations", {"name": "bob", "rol": "admin"})
    assert "'role'" in misspelt.json()["detail"]


def test_it_lists_people_and_resets_one(team):
    url = team.post("owner", "/invitations", {"name": "ann"}).json()["url"]
    with httpx.Client(trust_env=False, timeout=60) as browser:
        browser.get(url)
        form = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        browser.post(url, data=form | dict.fromkeys(["new", "again"], "plum tree rain"))
    ann = {"name": "ann", "role": "operator", "password": True, "sso": False, "email": ""}
    assert ann in team.get("owner", "/people").json()["people"]
    assert team.post("owner", "/people/ann/reset").json() == ann | {"password": False}
    assert [team.post("owner", f"/people/{n}/reset").status_code for n in ("x", "ci")] == [404, 422]
