import re

import pytest
from django.test import Client

from accounts.oidc.settings import Provider
from accounts.schemas import Invitee
from accounts.services import invitations
from accounts.services.links import issue_link
from channels_core.log.transaction import open_log
from channels_core.teams.roster import server_actor
from channels_core.validation import parse
from tests.accounts.provider import CLIENT_ID, SECRET, answer_at_provider, run_provider
from tests.support.teams import LocalTeam


class Visitor(Client):
    """A browser without scripts: it keeps cookies, and must pass the CSRF check."""

    def __init__(self, **defaults):
        super().__init__(enforce_csrf_checks=True, HTTP_HOST="localhost", **defaults)

    def open(self, path):
        """The hidden fields of the page's forms."""
        found = r'<input type="hidden" name="(\w+)" value="([^"]*)"'
        return dict(re.findall(found, self.get(path).text))

    def submit(self, path, /, **fields):
        return self.post(path, self.open(path) | fields)

    def press(self, path, /, **fields):
        """Post with a valid CSRF token, whatever the page offers."""
        token = self.open("/sign-in/")["csrfmiddlewaretoken"]
        return self.post(path, {"csrfmiddlewaretoken": token} | fields)

    def come_back(self, leaving, subject):
        """Follow the page that leads to the provider, sign in there, and return."""
        return self.get(answer_at_provider(leaving, subject))

    def sso(self, subject, query=""):
        return self.come_back(self.press(f"/sign-in/sso/{query}"), subject)

    def is_in(self, team="shop"):
        return self.get(f"/teams/{team}/account/").status_code == 200


@pytest.fixture
def visitor(db):
    return Visitor


@pytest.fixture
def lab(db):
    """Another team, whose members have the same names."""
    return LocalTeam("lab")


@pytest.fixture
def link(shop):
    def issue(name, cast=shop):
        with open_log(cast.team.pk) as log:
            return issue_link(log, server_actor(cast.team.pk), name)

    return issue


@pytest.fixture
def signed_in(shop, link):
    def sign_in(name, cast=shop):
        browser = Visitor()
        assert browser.get(link(name, cast)).status_code == 302
        return browser

    return sign_in


@pytest.fixture
def owner(signed_in):
    return signed_in("owner")


@pytest.fixture
def invite(shop):
    def make(name="ann", cast=shop, by="owner", **fields):
        invitee = parse(Invitee, {"name": name} | fields)
        return cast.do(by, invitations.invite, invitee)[1]

    return make


@pytest.fixture
def provider(settings, monkeypatch):
    """Single sign-on is on, against a provider of this test's own."""
    monkeypatch.setenv("no_proxy", "*")
    with run_provider() as running:
        settings.OIDC = Provider(running.issuer, CLIENT_ID, SECRET, "Acme", required=False)
        yield running
