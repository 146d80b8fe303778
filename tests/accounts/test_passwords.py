import time

import pytest
import time_machine

from accounts.models import Account
from accounts.services.links import issue_link
from accounts.services.throttle import PER_ADDRESS, PER_NAME, device_token
from channels_core.needs import open_needs

ACCOUNT, PASSWORD, OTHER = "/teams/shop/account/", "plum tree rain", "fig bush snow"


def choose(browser, password, team="shop", **fields):
    return browser.submit(f"/teams/{team}/account/", new=password, again=password, **fields)


@pytest.fixture
def attempt(owner, visitor):
    assert choose(owner, PASSWORD).status_code == 302

    def attempt(password=PASSWORD, name="owner", team="shop", query="", address="127.0.0.1"):
        browser = visitor(REMOTE_ADDR=address)
        return browser.submit(f"/sign-in/{query}", team=team, name=name, password=password)

    return attempt


def test_it_signs_in_whatever_the_letter_case_of_the_names(attempt):
    response = attempt(name=" Owner", team="SHOP")
    assert response["Location"] == "/teams/shop/"
    assert response.client.is_in()


def test_the_team_may_be_left_out_only_while_that_is_unambiguous(attempt, signed_in, lab):
    assert not attempt(team="").client.is_in("lab")
    assert attempt(team="").status_code == 302
    choose(signed_in("owner", lab), OTHER, "lab")
    assert "name the team" in attempt(team="").text
    assert attempt(team="lab").status_code == 403


@pytest.mark.parametrize("name", ["owner", "viewer", "backend", "nobody"])
def test_failures_and_throttling_read_alike_for_every_name(attempt, name):
    for _ in range(PER_NAME):
        response = attempt("wrong", name)
        assert response.status_code == 403
        assert "The team, name or password is wrong." in response.text
    assert attempt(name=name, address="127.0.0.2").status_code == 429


def test_throttling_ends_and_never_blocks_a_link(attempt, signed_in):
    for _ in range(PER_NAME):
        attempt("wrong")
    assert signed_in("owner").is_in()
    with time_machine.travel(time.time() + 16 * 60):
        assert attempt().status_code == 302


def test_one_address_cannot_try_many_names_nor_buy_guesses_by_signing_in(attempt):
    for number in range(PER_ADDRESS - 1):
        attempt(name=f"guess{number}", address=f"fd00::{number + 1}")
    assert attempt(address="fd00::aa").status_code == 302
    assert [attempt("x", address="fd00::bb").status_code for _ in range(2)] == [403, 429]
    assert attempt().status_code == 302


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        (ACCOUNT, ACCOUNT),
        ("//other.example/", "/teams/shop/"),
        ("/%5Cother.example", "/teams/shop/"),
        ("https://other.example/", "/teams/shop/"),
        ("javascript:alert(1)", "/teams/shop/"),
    ],
)
def test_it_goes_on_only_within_the_site(attempt, wanted, reached):
    assert attempt(query=f"?next={wanted}")["Location"] == reached


def test_sign_in_needs_a_csrf_token(attempt, visitor):
    assert visitor().post("/sign-in/", {"name": "owner", "password": PASSWORD}).status_code == 403
    assert attempt().status_code == 302


@pytest.mark.parametrize(
    ("new", "again", "cause"),
    [
        ("short", "short", "too short"),
        ("1234567890", "1234567890", "common"),
        (OTHER, "x", "do not match"),
    ],
)
def test_a_poor_password_is_refused(owner, new, again, cause):
    response = owner.submit(ACCOUNT, new=new, again=again)
    assert response.status_code == 422
    assert cause in response.text


def test_a_change_needs_the_old_password_and_ends_other_sessions_and_links(
    shop, attempt, owner, link, visitor
):
    elsewhere, unused = attempt().client, link("owner")
    assert "not your current password" in choose(owner, OTHER, current="wrong").text
    announced = open_needs(shop.team.pk).count()
    assert choose(owner, OTHER, current=PASSWORD).status_code == 302
    assert open_needs(shop.team.pk).count() == announced + 1
    assert (owner.is_in(), elsewhere.is_in()) == (True, False)
    assert visitor().get(unused).status_code == 410
    assert (attempt().status_code, attempt(OTHER).status_code) == (403, 302)


def test_a_fresh_link_stands_in_for_a_forgotten_password(attempt, signed_in):
    browser = signed_in("owner")
    with time_machine.travel(time.time() + 16 * 60):
        assert choose(browser, OTHER).status_code == 422
    assert choose(browser, OTHER).status_code == 302


def test_an_admin_can_end_someones_password_and_sessions(attempt, owner, signed_in):
    viewer = signed_in("viewer")
    choose(viewer, OTHER)
    owner.press("/teams/shop/settings/members/viewer/reset/")
    assert not viewer.is_in()
    assert attempt(OTHER, "viewer").status_code == 403


def test_leaving_the_team_out_buys_no_more_guesses(attempt):
    for number in range(PER_NAME):
        assert attempt("wrong", team=["shop", ""][number % 2]).status_code == 403
    assert [attempt(team=team).status_code for team in ("shop", "")] == [429, 429]


def test_a_stranger_cannot_lock_out_a_browser_that_has_signed_in_before(attempt):
    own = attempt().client
    own.press("/sign-out/")
    for number in range(PER_ADDRESS):
        attempt("wrong", "owner" if number < PER_NAME else f"guess{number}")
    assert attempt().status_code == 429
    assert own.submit("/sign-in/", name="owner", password=PASSWORD).status_code == 302
    assert choose(own, OTHER, current=PASSWORD).status_code == 302


def test_a_known_browser_has_a_limit_too_and_is_a_stranger_to_other_accounts(
    attempt, signed_in, lab
):
    own, namesake = attempt().client, signed_in("owner", lab)
    guesses = [own.submit("/sign-in/", name="owner", password="x") for _ in range(PER_NAME + 1)]
    assert [guess.status_code for guess in guesses] == [403] * PER_NAME + [429]
    assert namesake.submit("/sign-in/", name="owner", password=PASSWORD).status_code == 302


def test_a_person_is_warned_when_an_admin_made_a_way_to_act_as_them(shop, signed_in, visitor):
    def sign_in():
        browser = visitor().submit("/sign-in/", name="viewer", password=OTHER).client
        return browser.get(ACCOUNT).text

    choose(signed_in("viewer"), OTHER)
    assert "acts as you" not in sign_in()
    shop.do("owner", issue_link, "viewer")
    assert "owner recently created a link or token that acts as you in shop" in sign_in()


def test_a_device_cookie_set_by_an_earlier_release_is_still_known(settings):
    settings.SECRET_KEY = "k" * 50
    assert device_token(Account(stamp="stamp")) == "829a8cc412d803da32153cb60fb9c6ea"
