"""An admin sees the links and tokens that they make for others, and may keep them."""

import pytest

from accounts.services.links import issue_link
from accounts.session_check import _session_actors
from channels_core.errors import Unauthorized
from channels_core.tokens import authenticate_token, issue_token
from tests.support.teams import MEMBERS

ADMIN, PASSWORD = {"type": "human", "role": "admin"}, "plum tree rain"


@pytest.fixture(params=[{}, {"eve": {"type": "human"}}], ids=["removed", "demoted"])
def dismiss(shop, request):
    shop.apply(members=MEMBERS | {"eve": ADMIN})
    return lambda: shop.apply(members=MEMBERS | request.param)


def test_their_tokens_for_other_people_end_for_good_and_no_others_do(shop, dismiss, signed_in):
    kept = shop.do("eve", issue_token, "operator")
    others = [shop.do("eve", issue_token, "backend"), shop.do("owner", issue_token, "operator")]
    cached = authenticate_token(kept)
    shop.apply(members=MEMBERS | {"eve": ADMIN}, mode="observe")
    shop.roster.admit(cached)

    dismiss()
    shop.apply(members=MEMBERS | {"eve": ADMIN})

    with pytest.raises(Unauthorized):
        shop.roster.admit(cached)
    assert all(shop.roster.admit(authenticate_token(token)) for token in others)
    assert "eve made it and is no longer" in signed_in("operator").get("/teams/shop/account/").text


def test_a_demoted_admin_keeps_their_own_token_and_session(shop, visitor):
    token, owner = shop.do("owner", issue_token, "owner"), visitor()
    owner.get(shop.do("owner", issue_link, "owner"))

    shop.apply(members=MEMBERS | {"owner": {"type": "human"}})

    assert shop.roster.admit(authenticate_token(token)).role == "operator"
    assert owner.is_in()


def test_a_session_from_their_link_ends_with_its_open_pages(shop, dismiss, visitor, owner):
    eve = visitor()
    eve.get(shop.do("eve", issue_link, "owner"))
    seats = [(browser.session.session_key, "shop") for browser in (eve, owner)]
    assert eve.is_in()

    dismiss()

    assert (eve.is_in(), owner.is_in()) == (False, True)
    assert list(_session_actors(seats).values()) == [None, shop.actor("owner")]
    assert eve.get("/new-team/").status_code == 302
    assert eve.get("/")["Location"] == "/sign-in/"


def test_someone_who_has_since_chosen_a_password_stays(shop, dismiss, visitor):
    operator = visitor()
    operator.get(shop.do("eve", issue_link, "operator"))
    operator.submit("/teams/shop/account/", new=PASSWORD, again=PASSWORD)

    dismiss()

    assert operator.is_in()
    assert visitor().submit("/sign-in/", name="operator", password=PASSWORD).client.is_in()
