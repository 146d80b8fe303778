import json
import subprocess
import sys
from base64 import urlsafe_b64encode
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.exceptions import ImproperlyConfigured
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey

from accounts.oidc.settings import read_provider
from accounts.services.accounts import reset_access
from accounts.services.links import issue_link
from channels_core.errors import Conflict
from channels_core.needs import open_needs
from tests.accounts.provider import KEY, SECRET, answer_at_provider
from tests.support.server import ROOT
from tests.support.teams import MEMBERS

ACCOUNT, PASSWORD = "/teams/shop/account/", "plum tree rain"


def connect(browser, subject, team="shop", **fields):
    leaving = browser.submit(f"/teams/{team}/account/", sso="connect", **fields)
    return browser.come_back(leaving, subject)


def refused(response, cause, status=403):
    assert (response.status_code, response.client.is_in()) == (status, False)
    assert cause in response.text


@pytest.fixture
def ann(provider, signed_in):
    """The operator's browser, after connecting the provider's user ann."""
    browser = signed_in("operator")
    assert connect(browser, "ann")["Location"] == ACCOUNT
    return browser


@pytest.fixture
def require_sso(settings, provider):
    return lambda: setattr(settings, "OIDC", replace(settings.OIDC, required=True))


def test_a_connected_person_signs_in_and_goes_on_to_the_page_they_wanted(ann, provider, visitor):
    response = visitor().sso("ann", f"?next={ACCOUNT}")
    assert response["Location"] == ACCOUNT
    assert "You are <b>operator</b>" in response.client.get(ACCOUNT).text
    assert response.client.session.get_expiry_age() == 14 * 24 * 3600
    assert visitor().sso("ann", "?next=//other.example/")["Location"] == "/teams/shop/"
    connecting, signing_in, _ = provider.asked
    assert (connecting["prompt"], signing_in["code_challenge_method"]) == ("login", "S256")
    assert all(connecting[key] != signing_in[key] for key in ("state", "nonce", "code_challenge"))


def test_the_provider_is_asked_again_after_twelve_hours(clock, ann, visitor, signed_in):
    browser, by_link = visitor().sso("ann").client, signed_in("viewer")
    clock.shift(11 * 3600)
    assert browser.is_in()
    clock.shift(3600)
    assert (browser.is_in(), by_link.is_in()) == (False, True)
    assert browser.sso("ann").client.is_in()


def test_connecting_is_announced_and_ends_other_sessions(shop, provider, signed_in):
    browser, elsewhere = signed_in("operator"), signed_in("operator")
    before = open_needs(shop.team.pk).count()
    connect(browser, "ann")
    assert open_needs(shop.team.pk).count() == before + 1
    assert "ann@acme.example" in browser.get("/teams/shop/needs/").text
    assert not elsewhere.is_in()


def test_connecting_and_disconnecting_need_the_current_password(provider, owner, visitor):
    owner.submit(ACCOUNT, new=PASSWORD, again=PASSWORD)
    wrong, right = {"sso-current": "wrong"}, {"sso-current": PASSWORD}
    assert "not your current password" in owner.submit(ACCOUNT, sso="connect", **wrong).text
    assert connect(owner, "ann", **right).status_code == 302
    elsewhere = visitor().sso("ann").client
    assert owner.submit(ACCOUNT, sso="disconnect", **wrong).status_code == 403
    assert elsewhere.is_in()
    owner.submit(ACCOUNT, sso="disconnect", **right)
    assert (owner.is_in(), elsewhere.is_in()) == (True, False)
    refused(visitor().sso("ann"), "not connected to any team")


def test_one_sign_in_opens_each_of_a_persons_teams_and_no_other(ann, signed_in, lab, visitor):
    assert not visitor().sso("ann").client.is_in("lab")
    connect(signed_in("viewer", lab), "ann", "lab")
    response = visitor().sso("ann", "?team=shop")
    assert response["Location"] == "/teams/shop/"
    assert "You are <b>viewer</b>" in response.client.get("/teams/lab/account/").text


def test_a_team_that_someone_creates_opens_to_their_next_sign_in(provider, owner, visitor):
    connect(owner, "ann")
    owner.submit("/new-team/", team="fresh", you="ann")
    assert visitor().sso("ann").client.is_in("fresh")


def test_an_account_at_the_provider_opens_nothing_whatever_its_name_or_address(
    ann, provider, visitor
):
    provider.claims = {"email": "ann@acme.example", "preferred_username": "operator"}
    for subject in ("operator", "ANN"):
        refused(visitor().sso(subject), "not connected to any team")
    provider.claims = {"email": "married@acme.example"}
    assert visitor().sso("ann").client.is_in()


def test_the_same_subject_at_another_issuer_is_someone_else(ann, provider, settings, visitor):
    other = f"{provider.issuer}/"
    provider.claims, provider.discovery = {"iss": other}, {"issuer": other}
    settings.OIDC = replace(settings.OIDC, issuer=other)
    refused(visitor().sso("ann"), "not connected to any team")


def test_a_removed_person_stays_out_even_when_the_name_returns(shop, ann, visitor):
    shop.apply(members={name: spec for name, spec in MEMBERS.items() if name != "operator"})
    shop.apply()
    refused(visitor().sso("ann"), "not connected to any team")


def test_one_person_cannot_be_two_members_of_a_team(ann, signed_in, visitor):
    assert connect(signed_in("owner"), "ann").status_code == 409
    assert "You are <b>operator</b>" in visitor().sso("ann").client.get(ACCOUNT).text


def test_an_admin_gets_no_link_for_a_connected_person_without_signing_them_out(shop, ann):
    with pytest.raises(Conflict, match="single sign-on"):
        shop.do("owner", issue_link, "operator")
    shop.do("owner", reset_access, "operator")
    assert not ann.is_in()


def test_nothing_is_connected_for_someone_reset_on_the_way(shop, provider, signed_in, visitor):
    browser = signed_in("operator")
    leaving = browser.submit(ACCOUNT, sso="connect")
    shop.do("owner", reset_access, "operator")
    refused(browser.come_back(leaving, "ann"), "nothing was connected")
    refused(visitor().sso("ann"), "not connected to any team")


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"iss": "https://other.example"}, "iss"),
        ({"aud": "another-client"}, "aud"),
        ({"aud": ["fivewire", "another-client"], "azp": "another-client"}, "azp"),
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"exp": 1_000_000}, "expired"),
        ({"exp": None}, "exp"),
        ({"sub": ""}, "sub"),
        ({"sub": "ann\x00"}, "sub"),
    ],
)
def test_an_id_token_with_a_wrong_claim_is_refused(ann, provider, visitor, claims, cause):
    provider.claims = claims
    response = visitor().sso("ann")
    refused(response, "was refused")
    assert cause in response.context["detail"].partition("refused:")[2]


def _unsigned(claims):
    parts = ({"alg": "none"}, claims)
    return "".join(
        urlsafe_b64encode(json.dumps(p).encode()).decode().strip("=") + "." for p in parts
    )


def _by_another_key(claims):
    return jwt.encode({"alg": "RS256", "kid": KEY.kid}, claims, RSAKey.generate_key(2048))


def _by_the_client_secret(claims):
    return jwt.encode({"alg": "HS256", "kid": KEY.kid}, claims, OctKey.import_key(SECRET))


@pytest.mark.parametrize(
    "sign", [_unsigned, _by_another_key, _by_the_client_secret, lambda _: "junk", lambda _: None]
)
def test_only_the_providers_published_key_can_sign(ann, provider, visitor, sign):
    provider.discovery = {"id_token_signing_alg_values_supported": ["RS256", "HS256", "none"]}
    provider.sign = sign
    refused(visitor().sso("ann"), "was refused")


def test_it_follows_a_new_key_and_another_way_to_present_the_secret(ann, provider, visitor):
    key = provider.published_key = RSAKey.generate_key(2048, {"kid": "second"})
    provider.sign = lambda claims: jwt.encode({"alg": "RS256", "kid": "second"}, claims, key)
    provider.auth_methods = ["client_secret_post"]
    assert visitor().sso("ann").client.is_in()


@pytest.mark.parametrize(
    "discovery", [{"issuer": "https://other.example"}, {"authorization_endpoint": "javascript:x"}]
)
def test_nobody_is_sent_to_a_provider_whose_discovery_is_wrong(shop, provider, visitor, discovery):
    provider.discovery = discovery
    refused(visitor().press("/sign-in/sso/"), "was refused")


def test_a_callback_works_once_and_only_in_the_browser_that_asked(ann, visitor):
    browser = visitor()
    back = answer_at_provider(browser.press("/sign-in/sso/"), "ann")
    refused(visitor().get(back), "began in another browser", 400)
    assert [browser.get(back).status_code for _ in range(2)] == [302, 400]


@pytest.mark.parametrize("spent", [True, False])
def test_a_code_is_of_no_use_in_another_trip(ann, visitor, spent):
    first, second = visitor(), visitor()
    back = answer_at_provider(first.press("/sign-in/sso/"), "ann")
    if spent:
        first.get(back)
    own = parse_qs(urlsplit(answer_at_provider(second.press("/sign-in/sso/"), "bob")).query)
    mixed = own | {"code": parse_qs(urlsplit(back).query)["code"]}
    refused(second.get("/sign-in/sso/return/", mixed), "invalid_grant")


def test_saying_no_at_the_provider_is_explained(ann, visitor):
    refused(visitor().sso(""), "access_denied")


def test_a_provider_that_is_down_is_named_and_ends_no_session(ann, provider, visitor):
    browser = visitor()
    back = answer_at_provider(browser.press("/sign-in/sso/"), "ann")
    provider.stop()
    refused(browser.get(back), "Acme cannot be reached", 503)
    refused(browser.press("/sign-in/sso/"), "Acme cannot be reached", 503)
    assert ann.is_in()


def test_a_trip_starts_only_from_our_own_form(shop, provider, visitor):
    assert visitor().get("/sign-in/sso/").status_code == 405
    assert visitor().post("/sign-in/sso/").status_code == 403


def test_there_is_none_until_it_is_set_up(shop, visitor):
    assert "Continue with" not in visitor().get("/sign-in/").text
    assert visitor().press("/sign-in/sso/").status_code == 404
    assert visitor().get("/sign-in/sso/return/").status_code == 404


def test_requiring_it_ends_passwords_and_admins_links_but_not_the_servers(
    shop, ann, owner, visitor, require_sso, invite
):
    owner.submit(ACCOUNT, new=PASSWORD, again=PASSWORD)
    by_password = visitor().submit("/sign-in/", name="owner", password=PASSWORD).client
    by_link, unused = visitor(), shop.do("owner", issue_link, "viewer")
    by_link.get(shop.do("owner", issue_link, "viewer"))
    browsers = (by_password, by_link, ann, owner)
    assert all(browser.is_in() for browser in browsers)
    require_sso()
    assert [browser.is_in() for browser in browsers] == [False, False, True, True]
    refused(visitor().submit("/sign-in/", name="owner", password=PASSWORD), "turned off")
    refused(visitor().get(unused), "withdrawn", 410)
    assert owner.submit(ACCOUNT, new=PASSWORD, again=PASSWORD).status_code == 403
    assert owner.submit("/teams/shop/settings/people/", member="viewer").status_code == 409
    url, browser = invite("viewer"), visitor()
    refused(browser.submit(url, new=PASSWORD, again=PASSWORD), "turned off")
    assert browser.come_back(browser.submit(url, sso=""), "vic").client.is_in()


def test_the_servers_owner_gets_in_while_a_required_provider_is_down(
    ann, provider, require_sso, signed_in
):
    require_sso()
    provider.stop()
    assert signed_in("operator").is_in()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"REQUIRED": "on"}, "needs FIVEWIRE_OIDC_ISSUER"),
        ({"CLIENT_SECRET": "x"}, "needs FIVEWIRE_OIDC_ISSUER"),
        ({"ISSUER": "https://id.example"}, "needs FIVEWIRE_OIDC_CLIENT_ID"),
        ({"ISSUER": "http://id.example", "CLIENT_ID": "x"}, "https://"),
        ({"ISSUER": "https://id.example/.well-known/x", "CLIENT_ID": "x"}, "must end before"),
    ],
)
def test_half_a_configuration_is_an_error(monkeypatch, given, cause):
    for name, value in given.items():
        monkeypatch.setenv(f"FIVEWIRE_OIDC_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=cause):
        read_provider()


def test_the_library_is_not_loaded_until_someone_signs_in(provider, tmp_path):
    code = "import sys, console.urls; print({'authlib', 'joserfc'} & sys.modules.keys())"
    command = [sys.executable, ROOT / "manage.py", "shell", "--no-imports", "-c", code]
    environment = provider.variables | {"FIVEWIRE_HOME": str(tmp_path)}
    assert subprocess.check_output(command, env=environment, text=True).strip() == "set()"
