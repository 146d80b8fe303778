import json
import re
import shutil
import subprocess

from playwright.sync_api import expect

from tests.accounts.provider import run_provider
from tests.support.services import eventually, missing


def test_a_first_run_leads_from_the_printed_link_to_a_first_message(own_server, page):
    server = own_server().start()
    page.goto(server.url)
    expect(page.get_by_role("heading", name="Open your setup link")).to_be_visible()

    eventually(lambda: "/link/" in server.log.read_text())
    page.goto(re.search(r"http\S+/link/\S+", server.log.read_text())[0])
    page.get_by_label("Team name").fill("연구")
    page.get_by_label("Your name").fill("ann")
    page.keyboard.press("Enter")
    page.get_by_label("Agent name").fill("scout")
    page.keyboard.press("Enter")

    command = page.locator("#first-command").text_content()
    shutil.which("curl") or missing("curl")
    pasted = subprocess.run(
        ["sh", "-c", command], env=server.environment | {"no_proxy": "*"}, capture_output=True
    )
    assert json.loads(pasted.stdout)["status"] == "accepted"
    page.get_by_role("link", name="Watch scout").click()
    expect(page.locator("[data-channel=upstream]").first).to_contain_text("Hello, I am connected.")


def test_a_person_sets_a_password_and_returns_to_the_page_they_wanted(team, visit):
    page = visit(team, "viewer", "account/")
    page.get_by_label("New password", exact=True).fill("plum tree rain")
    page.get_by_label("Confirm new password").fill("plum tree rain")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your password is saved.")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in/")

    wanted = f"{team.server.url}/teams/{team.name}/settings/rules/"
    page.goto(wanted)
    page.get_by_label("Name").fill("viewer")
    page.get_by_label("Password").fill("plum tree rain")
    page.keyboard.press("Enter")
    page.wait_for_url(wanted)
    expect(page.get_by_label("goal on peer")).to_be_disabled()


def test_an_invitee_joins_by_single_sign_on_and_signs_in_again(own_server, visit, new_page):
    def sign_in_at_provider(page):
        page.get_by_label("User").fill("ann")
        page.get_by_role("button", name="Allow").click()

    with run_provider() as provider:
        server = own_server(**provider.variables, FIVEWIRE_OIDC_REQUIRED="on").start()
        team = server.new_team()
        admin = visit(team, path="settings/people/")
        admin.get_by_role("link", name="Invite a person").click()
        admin.get_by_label("Name").fill("ann")
        admin.get_by_label("Email address").fill("ann@acme.example")
        admin.get_by_role("button", name="Create invitation").click()

        ann = new_page()
        ann.goto(admin.locator("#secret").text_content())
        expect(ann.get_by_label("New password")).to_have_count(0)
        ann.get_by_role("button", name="Join with Acme").click()
        sign_in_at_provider(ann)
        ann.get_by_role("button", name="Sign out").click()
        ann.wait_for_url("**/sign-in/")

        wanted = f"{server.url}/teams/{team.name}/needs/"
        ann.goto(wanted)
        ann.get_by_role("button", name="Continue with Acme").click()
        sign_in_at_provider(ann)
        ann.wait_for_url(wanted)
        expect(ann.get_by_text("Single sign-on was connected: ann@acme.example")).to_be_visible()
