import stat

import pytest
from asgiref.sync import async_to_sync
from django.conf import settings
from django.http import HttpResponse

from accounts.sessions import session_actor, session_teams
from channels_core.tokens import issue_token
from console.environment import secret_key
from tests.support.teams import MEMBERS
from web.auth import team_view

SETTINGS = "/teams/shop/settings/"
READ_ONLY = ["", "history/"]
FORMS = [
    "new-member/",
    "members/backend/",
    "members/backend/deactivate/",
    "rules/",
    "limits/",
    "tokens/",
    "people/",
    "people/invite/",
    "connect/",
    "file/",
]
BUTTONS = ["tokens/1/revoke/", "members/viewer/reset/", "members/viewer/uninvite/"]
EVERY = [*READ_ONLY, *FORMS, *BUTTONS, "file/export/", "../account/"]


def url(page):
    return (SETTINGS + page).replace("settings/../", "")


@pytest.mark.parametrize("page", READ_ONLY + FORMS)
def test_it_lets_every_role_read(signed_in, page):
    for name in ("owner", "viewer"):
        response = signed_in(name).get(url(page))
        assert response.status_code == 200
        assert "no-store" in response["Cache-Control"]
        assert "default-src 'self'" in response["Content-Security-Policy"]


@pytest.mark.parametrize("page", FORMS + BUTTONS)
def test_it_lets_only_an_admin_post_and_only_with_a_csrf_token(signed_in, owner, page):
    refused = signed_in("operator").press(url(page))
    assert refused.status_code == 403
    assert "admin role" in refused.text
    assert owner.post(url(page)).status_code == 403


@pytest.mark.parametrize("page", EVERY)
def test_it_refuses_other_methods(owner, page):
    token = owner.open("/sign-in/")["csrfmiddlewaretoken"]
    assert owner.put(url(page), headers={"X-CSRFToken": token}).status_code == 405
    assert (owner.get(url(page)).status_code == 405) == (page in BUTTONS)


@pytest.mark.parametrize("page", EVERY)
def test_it_keeps_out_strangers_and_a_namesake_from_another_team(visitor, signed_in, lab, page):
    assert visitor().get(url(page))["Location"].startswith("/sign-in/?team=shop&next=")
    namesake = signed_in("owner", lab)
    assert namesake.get(url(page)).status_code == namesake.press(url(page)).status_code == 404


def test_a_team_that_exists_looks_like_one_that_does_not(owner, visitor, lab):
    for browser in (owner, visitor()):
        real, unreal = (browser.get(f"/teams/{name}/settings/") for name in ("lab", "nil"))
        assert real.status_code == unreal.status_code
        assert len(real.text) == len(unreal.text)


@pytest.mark.parametrize("headers", [{"HX-Request": "true"}, {"Sec-Fetch-Mode": "cors"}])
def test_a_script_gets_401_and_no_redirect(shop, visitor, headers):
    assert visitor().get(SETTINGS, headers=headers).status_code == 401


@pytest.mark.parametrize("name", ["owner", "backend"])
def test_no_bearer_token_opens_the_console(shop, visitor, name):
    token = shop.do("owner", issue_token, name)
    assert visitor().get(SETTINGS, headers={"Authorization": f"Bearer {token}"}).status_code == 302
    assert visitor().get(f"/link/{token}").status_code == 410


def test_it_guards_async_views(owner, visitor):
    @team_view()
    async def view(request):
        return HttpResponse(request.actor.name)

    call = async_to_sync(view)
    assert call(owner.get("/sign-in/").wsgi_request, team="shop").content == b"owner"
    assert call(visitor().get("/sign-in/").wsgi_request, team="shop").status_code == 302


def test_one_session_holds_several_teams_until_it_signs_out(shop, owner, link, lab):
    owner.get(link("viewer", lab))
    key = owner.session.session_key
    assert session_teams(owner.session) == ["lab", "shop"]
    assert session_actor(key, "lab") == lab.actor("viewer")
    assert owner.get("/sign-out/").status_code == 405
    assert owner.post("/sign-out/").status_code == 403
    owner.press("/sign-out/")
    assert session_actor(key, "shop") is None


def test_a_form_left_open_survives_signing_in_to_another_team(owner, link, lab):
    opened = owner.open(url("limits/"))
    owner.get(link("viewer", lab))
    assert owner.post(url("limits/"), opened).status_code == 302


def test_deactivation_ends_sessions_and_links_for_good(shop, signed_in, link, visitor):
    browser, unused = signed_in("viewer"), link("viewer")
    shop.apply(members={name: spec for name, spec in MEMBERS.items() if name != "viewer"})
    shop.apply()
    assert not browser.is_in()
    assert "withdrawn" in visitor().get(unused).text
    assert signed_in("viewer").is_in()


def test_a_lowered_role_binds_at_once(shop, owner):
    shop.apply(members=MEMBERS | {"owner": {"type": "human", "role": "viewer"}})
    assert owner.get(url("file/export/")).status_code == 403


def test_it_refuses_an_unknown_host(owner):
    assert owner.get(SETTINGS, HTTP_HOST="other.example").status_code == 400


def test_debug_is_off_and_the_secret_key_is_private(tmp_path):
    from console import settings as shipped

    assert shipped.DEBUG is False
    assert secret_key(tmp_path) == secret_key(tmp_path) != settings.SECRET_KEY
    assert stat.S_IMODE((tmp_path / "secret-key").stat().st_mode) == 0o600
