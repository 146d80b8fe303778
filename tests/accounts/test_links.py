import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import time_machine
from django.contrib.sessions.models import Session

from accounts.models import Attempts, Link
from accounts.services.welcome import sign_in_url, welcome_lines
from channels_core.errors import Invalid
from channels_core.needs import open_needs
from tests.support.jobs import run_due

DAY = 24 * 3600


def test_it_signs_in_once_and_head_does_not_spend_it(link, visitor):
    url, first, second = link("owner"), visitor(), visitor()
    assert not Link.objects.filter(digest__contains=url.rpartition("/")[2]).exists()
    assert second.head(url).status_code == 200
    assert second.press(url).status_code == 405
    assert first.get(url)["Location"] == "/teams/shop/"
    again = second.get(url)
    assert again.status_code == 410
    assert "has been used" in again.text
    assert "loginlink TEAM MEMBER" in again.text
    assert (first.is_in(), second.is_in()) == (True, False)


def test_it_expires(link, visitor):
    url = link("owner")
    with time_machine.travel(time.time() + DAY + 1):
        assert "has expired" in visitor().get(url).text


def test_signing_in_changes_the_session_key(owner, link):
    before = owner.session.session_key
    owner.get(link("viewer"))
    assert not Session.objects.filter(pk=before).exists()


@pytest.mark.parametrize("name", ["backend", "ci"])
def test_only_a_human_gets_one(link, name):
    with pytest.raises(Invalid, match="Only a human"):
        link(name)


def test_it_is_announced(shop, link):
    link("viewer")
    assert [(n.reason, n.member) for n in open_needs(shop.team.pk)] == [("credential", "viewer")]


def test_start_up_links_replace_each_other_and_are_announced_once_there_is_a_password(
    shop, visitor
):
    older, newer, browser = sign_in_url("shop", "owner"), sign_in_url("shop", "owner"), visitor()
    assert [browser.get(url).status_code for url in (older, newer)] == [410, 302]
    assert open_needs(shop.team.pk).count() == 0
    browser.submit("/teams/shop/account/", new="plum tree rain", again="plum tree rain")
    sign_in_url("shop", "owner")
    assert open_needs(shop.team.pk).count() == 2


def test_the_welcome_offers_setup_only_without_a_team_of_ones_own(shop):
    assert "/link/" in welcome_lines(["shop"])[1]
    assert "loginlink TEAM MEMBER" in welcome_lines()[1]


def test_expired_sessions_links_and_attempts_are_forgotten(owner, visitor):
    visitor().submit("/sign-in/", name="owner", password="wrong")
    tables = (Session, Link, Attempts)
    assert all(table.objects.exists() for table in tables)
    with time_machine.travel(time.time() + 30 * DAY):
        run_due()
    assert not any(table.objects.exists() for table in tables)


def test_of_many_who_race_for_one_link_one_gets_in(team):
    printed = team.server.manage("loginlink", team.name, "owner").stdout
    [url] = printed.splitlines()
    with httpx.Client(trust_env=False, timeout=60) as http, ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(lambda _: http.get(url).status_code, range(12)))
    assert sorted(statuses) == [302] + [410] * 11
