import json

import pytest
from django.template.loader import render_to_string

from audit.export_format import verify_export
from audit.views.permalinks import message_region
from audit.views.search import highlight_matches
from channels_core.retention import delete_old_entries
from tests.audit.transcripts.samples import MAGENTIC
from web.live.regions import Viewer

PAGES = ["", "messages/{seq}/", "actions/backend/1/", "timeline/", "moment/", "export/"]
PAGES += ["export/log.csv"]
ADMINS_ONLY = ["messages/{seq}/redact", "retention", "import/", "transcript/sort/"]
HTMX = {"HX-Request": "true"}


@pytest.fixture(scope="module")
def seq(team):
    sent = team.send("lead", "backend", "goal", "Quarterly <script>alert(1)</script> numbers")
    team.post("backend", "/gate", {"tool": "Edit", "paths": ["a.py"]})
    return sent.json()["seq"]


@pytest.mark.parametrize("path", PAGES)
def test_a_viewer_reads_each_page_and_another_team_does_not(as_, outsider, seq, path):
    page = as_("viewer").get("audit/" + path.format(seq=seq))
    assert page.status_code == 200
    assert "Redact…" not in page.text
    assert "<script>alert" not in page.text or path.endswith("csv")
    assert outsider.get(str(page.url)).status_code == 401


@pytest.mark.parametrize("path", ADMINS_ONLY)
def test_only_this_teams_admin_may_change_or_import(team, as_, outsider, seq, path):
    response = as_("viewer").post("audit/" + path.format(seq=seq))
    assert response.status_code == 403
    assert outsider.post(str(response.url)).status_code == 401
    assert "Quarterly" in team.get("owner", f"/messages/{seq}").text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("messages/1/", 404),
        ("messages/99999/", 404),
        ("actions/nobody/1/", 404),
        ("moment/?agent=nobody", 404),
        ("export/log.xml", 404),
        ("transcript/", 404),
        ("?kind=shout", 422),
        ("?q=...", 422),
        ("timeline/?at=soon", 422),
    ],
)
def test_a_bad_address_is_refused(as_, seq, path, status):
    assert as_("owner").get(f"audit/{path}").status_code == status


def test_a_download_verifies_against_the_head_that_the_page_shows(as_, seq):
    head = as_("viewer").get("audit/export/").text.split('id="head">')[1][:64]
    assert not verify_export(
        as_("viewer").get("audit/export/log.jsonl").text.split("\n"), head
    ).fault


def test_retention_is_set_checked_and_cleared(as_):
    def save(value):
        return as_("owner").post(
            "audit/retention", data={"retention": value}, follow_redirects=True
        )

    assert "older than <b>90d</b>" in save("90d").text
    assert save("6m").status_code == 422
    assert "Nothing is deleted" in save("").text


def test_the_timeline_pages_both_ways_without_a_gap(server, sign_in):
    team = server.new_team()
    batch = [{"to": "backend", "kind": "info", "body": f"note-{n}-"} for n in range(130)]
    results = team.post("lead", "/messages/batch", {"messages": batch}).json()["results"]
    owner, edge = sign_in(team, "owner"), results[30]["seq"]
    newest = owner.get("audit/timeline/?agent=lead").text
    assert ("note-30-" in newest, "note-29-" in newest, f"before={edge}" in newest) == (1, 0, 1)
    older = owner.get(f"audit/timeline/?before={edge}").text
    assert ("note-29-" in older, "note-30-" in older, ">Later<" in older) == (1, 0, 1)


def test_an_uploaded_team_is_its_importers_alone_and_refuses_control(team, as_):
    owner, name = as_("owner"), f"{team.name}-past"
    files = {"files": ("log.json", json.dumps(MAGENTIC))}
    base = f"{team.server.url}/teams/{name}/"
    assert "4 entries" in owner.post("audit/import/", data={"team": name}, files=files).text
    assert owner.get(base).status_code == 401
    owner.post("audit/import/", data={"team": name, "accept": "yes"}, files=files, headers=HTMX)
    assert "Imported and read-only" in owner.get(base).text
    assert as_("viewer").get(base).status_code == 401
    assert owner.post(base + "pause").status_code == 409
    draft = {"kind": "correction", "body": "Stop."}
    assert "read-only" in owner.post(base + "agents/Orchestrator/send", data=draft).text


@pytest.mark.parametrize(
    ("body", "wanted", "html"),
    [
        ("<b>Amp</b> & ramp", ["amp"], "&lt;b&gt;<mark>Amp</mark>&lt;/b&gt; &amp; ramp"),
        ("환불을 처리", ["환불"], "<mark>환불</mark>을 처리"),
        ("ＡＰＩ key", ["api"], "<mark>api</mark> key"),
    ],
)
def test_matches_are_marked_and_the_rest_stays_text(body, wanted, html):
    assert highlight_matches(body, wanted) == html


def test_a_pruned_message_and_a_chain_that_rests_on_it_say_so(shop, clock):
    old = shop.send("owner", "lead", "info", "Background")["seq"]
    shop.ack("lead", old)
    clock.shift(100)
    new = shop.send("lead", "backend", "instruction", "Go on", cites=old)["seq"]
    shop.ack("backend", new)
    shop.do("owner", lambda log, _: delete_old_entries(log, log.now - 50_000))
    viewer = Viewer(shop.actor("viewer"), shop.roster)
    for seq, words in [(old, "This entry was deleted"), (new, "Cannot be determined")]:
        context = {"viewer": viewer} | message_region(viewer, str(seq))
        assert words in render_to_string("audit/message.html", context)
