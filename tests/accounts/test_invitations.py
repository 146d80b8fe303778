import re
import time

import pytest
import time_machine

from accounts.models import Link
from accounts.services.links import issue_link
from channels_core.errors import Rejected
from channels_core.needs import open_needs
from tests.support.teams import MEMBERS

PEOPLE, PASSWORD = "/teams/shop/settings/people/", "plum tree rain"


def accept(browser, url, password=PASSWORD):
    return browser.press(url, new=password, again=password)


def accept_by_sso(browser, url, subject):
    return browser.come_back(browser.submit(url, sso=""), subject)


def test_an_invitee_chooses_a_password_and_has_the_role(shop, owner, visitor):
    page = owner.submit(f"{PEOPLE}invite/", name="Ann", role="viewer").text
    url, ann = re.search(r'id="secret">([^<]+)', page)[1], visitor()
    assert not Link.objects.filter(digest=url.split("/")[-2]).exists()
    assert "Withdraw the invitation for Ann" in owner.get(PEOPLE).text
    assert "with the viewer role" in visitor().get(url).text  # as a chat app's preview would
    assert accept(ann, url, "short").status_code == 422
    assert accept(ann, url)["Location"] == "/teams/shop/"
    assert "<b>Ann</b>, with the viewer role" in ann.get("/teams/shop/account/").text
    assert visitor().submit("/sign-in/", name="ann", password=PASSWORD).client.is_in()
    assert "Pending invitations" not in owner.get(PEOPLE).text
    assert open_needs(shop.team.pk).filter(member="Ann").count() == 2
    assert "has been used" in accept(visitor(), url).text


def test_an_invitation_and_a_sign_in_link_cannot_pass_for_each_other(invite, link, visitor):
    assert visitor().get(invite().removesuffix("/join")).status_code == 410
    assert accept(visitor(), f"{link('viewer')}/join").status_code == 410


def test_it_expires_after_a_week(invite, owner, visitor):
    url = invite()
    with time_machine.travel(time.time() + 7 * 24 * 3600 + 1):
        assert "has expired" in accept(visitor(), url).text
        assert "Pending invitations" not in owner.get(PEOPLE).text


@pytest.mark.parametrize("how", ["uninvite", "reset", "remove", "replace"])
def test_it_can_be_withdrawn(shop, invite, owner, visitor, how):
    url = invite()
    if how == "remove":
        shop.apply()
    elif how == "replace":
        assert visitor().get(invite()).status_code == 200
    else:
        assert owner.press(f"/teams/shop/settings/members/ann/{how}/").status_code == 302
    assert "was withdrawn" in accept(visitor(), url).text
    assert ("Pending invitations" in owner.get(PEOPLE).text) == (how == "replace")


def test_a_former_admin_cannot_return_through_links_that_they_made(shop, invite, visitor):
    urls = [invite("viewer"), shop.do("owner", issue_link, "operator")]
    shop.apply(members=MEMBERS | {"owner": {"type": "human"}})
    assert all("was withdrawn" in visitor().get(url).text for url in urls)


def test_it_cannot_take_over_someone_who_can_sign_in(invite, signed_in, visitor):
    early = invite("viewer")
    signed_in("viewer").submit("/teams/shop/account/", new=PASSWORD, again=PASSWORD)
    assert accept(visitor(), early).status_code == 410
    with pytest.raises(Rejected, match="can already sign in"):
        invite("VIEWER")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "backend"}, "type agent"),
        ({"name": "viewer", "role": "admin"}, "with the viewer role"),
        ({"name": "two words"}, "name"),
        ({"name": "fivewire"}, "fivewire"),
        ({"email": "ann"}, "not an email address"),
        ({"email": "ann@acme.example"}, "not set up"),
    ],
)
def test_a_bad_invitation_changes_nothing(shop, invite, fields, cause):
    with pytest.raises(Rejected, match=cause):
        invite(**fields)
    assert shop.roster.spec.members.keys() == MEMBERS.keys()
    assert not Link.objects.exists()


def test_an_invitee_may_use_single_sign_on_even_without_a_verified_address(
    provider, invite, visitor
):
    provider.claims = {"email_verified": False}
    assert accept_by_sso(visitor(), invite(), "u1")["Location"] == "/teams/shop/"
    page = visitor().sso("u1").client.get("/teams/shop/account/").text
    assert "You are <b>ann</b>" in page
    assert "u1@acme.example" not in page


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"email_verified": False}, "needs a verified email"),
        ({"email_verified": "false"}, "needs a verified email"),
        ({"email_verified": None}, "needs a verified email"),
        ({"email": "bob@acme.example"}, "not for bob@acme.example"),
        ({"email": "\N{KELVIN SIGN}im@acme.example"}, "is not for"),
    ],
)
def test_one_for_an_address_waits_for_someone_who_proves_it(
    provider, invite, visitor, claims, cause
):
    url = invite("kim", email="Kim@acme.example")
    assert accept(visitor(), url).status_code == 403
    provider.claims = claims
    response = accept_by_sso(visitor(), url, "kim")
    assert cause in response.text
    assert not response.client.is_in()
    provider.claims = {"email": None, "email_verified": None}  # so it comes from userinfo
    assert accept_by_sso(visitor(), url, "kim").client.is_in()


def test_a_member_cannot_accept_a_second_name_and_does_not_use_it_up(provider, invite, visitor):
    accept_by_sso(visitor(), invite(), "ann")
    url = invite("bob")
    assert accept_by_sso(visitor(), url, "ann").status_code == 409
    assert accept_by_sso(visitor(), url, "bob").client.is_in()


def test_one_withdrawn_while_its_invitee_is_at_the_provider_is_dead(
    provider, invite, owner, visitor
):
    browser = visitor()
    leaving = browser.submit(invite(), sso="")
    owner.press("/teams/shop/settings/members/ann/uninvite/")
    assert browser.come_back(leaving, "ann").status_code == 410
    assert visitor().sso("ann").status_code == 403
