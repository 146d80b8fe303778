import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.services.welcome import welcome_lines
from accounts.sessions import session_actor
from channels_core.models import Team

FILE = "team: lab\nmembers:\n  ann: {type: human, role: admin}\n  bob: {type: human, role: admin}\n"


def test_without_the_setup_link_the_first_page_only_explains(visitor):
    browser = visitor()
    assert "setup link" in browser.get("/").text
    assert browser.get("/new-team/", follow=True).redirect_chain[-1][0] == "/"
    token = browser.cookies["csrftoken"].value
    browser.post("/new-team/", {"team": "mine", "you": "me", "csrfmiddlewaretoken": token})
    assert not Team.objects.exists()


def test_the_setup_link_leads_to_a_team_and_a_mistake_does_not_spend_it(visitor):
    browser, url = visitor(), welcome_lines()[1].strip()
    assert browser.get(url)["Location"] == "/new-team/"
    assert visitor().get(url).status_code == 410
    mistaken = browser.submit("/new-team/", team="my team", you="ann")
    assert mistaken.status_code == 422
    assert "is not a name" in mistaken.text
    assert 'value="my team"' in mistaken.text
    made = browser.submit("/new-team/", team="mine", you="ann")
    assert made["Location"] == "/teams/mine/settings/connect/"
    assert browser.get("/")["Location"] == "/teams/mine/"


def test_only_an_admin_makes_another_team(signed_in, owner):
    assert signed_in("operator").press("/new-team/", team="lab", you="me").status_code == 403
    assert owner.post("/new-team/", {"team": "lab", "you": "me"}).status_code == 403
    assert Team.objects.count() == 1


@pytest.mark.parametrize("name", ["lab", "LAB"])
def test_it_never_joins_a_team_that_exists(owner, lab, name):
    assert owner.submit("/new-team/", team=name, you="owner").status_code == 409
    assert not owner.is_in("lab")


def test_it_takes_an_uploaded_file_and_asks_which_admin_you_are(owner):
    assert "which of the file" in owner.submit("/new-team/?file", text=FILE).text
    upload = SimpleUploadedFile("lab.yaml", FILE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert owner.submit("/new-team/?file", upload=upload, admin="Bob").status_code == 302
    assert session_actor(owner.session.session_key, "lab").name == "bob"
    assert owner.is_in("shop")
