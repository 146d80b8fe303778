import json
import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alerts.routing.config import AlertsSection
from channels_core.teams.team_file import read_team
from control.views.invisible_characters import mark_invisible
from tests.alerts.desk import failure
from tests.support.control import GUARDED, request_tool

MARKUP = "<img src=x onerror=alert(1)>"
SETTINGS = [
    "alerts/rules/",
    "alerts/quiet-hours/",
    *(f"settings/{tab}/" for tab in ("webhooks", "receivers", "budgets", "approvals", "loops")),
]
SHOWING = ["", "needs/", "alerts/", "alerts/history/", "alerts/notifications/", "holdings/"]
SHOWING += ["activity/backend/", "agents/backend/"]
ACTIONS = [
    *(f"incidents/1/{verb}" for verb in ("acknowledge", "resolve")),
    *(f"approvals/1/{verb}" for verb in ("approve", "decline")),
    *(f"loops/1/{verb}" for verb in ("release", "discard")),
    *("alerts/1/resolve", "silences/1/end", "leases/1/force-release", "work/1/assign"),
]
SECTIONS = {
    "alerts": {
        "rules": [
            {"match": {"type": ["a", "b"], "title": "x", "path": "a,b"}, "operator": "digest"},
            {"Match": {"labels": {"items": "eu"}}, "operator": {}, "name": "12"},
            {"promote": {"count": 5, "within": "10m"}, "repeat": "1h", "agent": "never"},
        ],
        "owners": [{"match": {}, "agent": "frontend"}],
        "inhibit": [],
        "quiet_hours": {"start": "22:00", "end": "07:00", "timezone": "Europe/Berlin"},
        "storm_after": 7,
    },
    "approvals": {
        "timeout": "5m",
        "rules": [{"input": {"query": "drop"}, "agents": ["lead"]}, {"input": " rm, 😀 "}],
    },
    "budgets": {"currency": "EUR", "team": {"money": "0.5", "per": "day"}}
    | {"agents": {"lead": {"tokens": 0}}},
    "loops": {"repeats": "off", "chain": 30},
}


class Fields(HTMLParser):
    """What a browser would post from the form of formsets."""

    def __init__(self, html):
        super().__init__()
        self.values, self._name, self._in_text = {}, None, False
        form = html.partition('<form id="formsets"')[2].partition("</form>")[0]
        self.feed(re.sub("<template>.*?</template>", "", form, flags=re.S))

    def handle_starttag(self, tag, attributes):
        given, self._in_text = dict(attributes), tag == "textarea"
        if tag in ("input", "select", "textarea"):
            self._name = given["name"]
            self.values.setdefault(self._name, []).append(given.get("value", ""))
        elif "selected" in given:
            self.values[self._name][-1] = given["value"]

    def handle_endtag(self, tag):
        self._in_text = False

    def handle_data(self, data):
        if self._in_text:
            self.values[self._name][-1] += data


@pytest.fixture(scope="module")
def team(server):
    team = server.new_team(**GUARDED)
    marks = {"body": MARKUP, "labels": {"file": MARKUP, "items": MARKUP}}
    team.post("ci", "/alerts", failure(MARKUP, **marks), params={"branch": MARKUP})
    team.post("ci", "/alerts", {"type": "lint.warning", "title": MARKUP, **marks})
    team.post("owner", "/silences", {"match": {"title": MARKUP + "!"}, "duration": "1h"})
    team.post("backend", "/work", {"title": MARKUP})
    team.post("backend", "/leases", {"names": [MARKUP], "note": MARKUP})
    request_tool(team, MARKUP)
    return team


@pytest.mark.parametrize("path", SHOWING + SETTINGS)
def test_a_page_opens_to_its_own_team_and_gives_a_viewer_no_controls(as_, outsider, path):
    page = as_("viewer").get(path)
    assert page.status_code == 200
    assert [url for url in re.findall('hx-post="(.*?)"', page.text) if "/try" not in url] == []
    assert outsider.get(page.url).status_code == 401
    assert "onerror" not in outsider.get(path).text


@pytest.mark.parametrize("path", SHOWING)
def test_markup_stays_text(as_, path):
    content = as_("owner").get(path).text
    assert "&lt;img src=x" in content.partition('id="content"')[2]
    assert "<img src=x" not in content


@pytest.mark.parametrize("path", ACTIONS)
def test_an_action_needs_a_post_from_an_operator_of_the_team(as_, outsider, path):
    url = as_("owner").base_url.join(path)
    assert as_("owner").get(url).status_code == 405
    assert as_("viewer").post(url).status_code == 403
    assert outsider.post(url).status_code == 401


@pytest.mark.parametrize("path", SETTINGS)
def test_only_an_admin_changes_settings(as_, path):
    assert as_("operator").post(path).status_code == 403


def test_another_team_cannot_reach_things_by_their_id(team, outsider):
    incident = team.get("owner", "/incidents").json()["incidents"][-1]["id"]
    approval = request_tool(team, MARKUP)["approval"]
    assert outsider.post(f"incidents/{incident}/resolve").status_code == 404
    assert outsider.post(f"approvals/{approval}/approve").status_code == 404
    assert outsider.get(f"approvals/{approval}/action").status_code == 404
    assert "onerror" not in outsider.get(f"alerts/history/?incident={incident}").text


def test_an_approval_cannot_be_dismissed(as_):
    need = re.search(r'id="need(\d+)"', as_("owner").get("needs/").text)[1]
    assert as_("owner").post(f"needs/{need}/dismiss").status_code == 409


def test_a_silence_must_name_something_and_needs_an_operator(as_):
    assert as_("viewer").get("alerts/silence/").status_code == 403
    refused = as_("operator").post("alerts/silence/", data={"duration": "1h"})
    assert (refused.status_code, "Enter what to silence" in refused.text) == (422, True)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [({"timezone": "Mars/Base"}, "is not a time zone"), ({"end": "22:00"}, "must differ")],
)
def test_impossible_quiet_hours_are_refused_with_the_cause(as_, wrong, cause):
    opened = re.search(r'name="opened" value="(.*?)"', as_("owner").get("alerts/quiet-hours/").text)
    hours = {"opened": opened[1], "start": "22:00", "end": "07:00", "timezone": "UTC"}
    refused = as_("owner").post("alerts/quiet-hours/", data=hours | wrong)
    assert (refused.status_code, cause in refused.text) == (422, True)
    assert "Not set, so alerts" in refused.text


def test_a_viewer_tries_the_saved_rules(as_):
    tried = as_("viewer").post("alerts/rules/try", data={"type": "lint.error"})
    assert "default (lint)" in tried.text


def test_saving_a_form_as_it_opened_changes_no_meaning(server, sign_in):
    owner = sign_in(server.new_team(**SECTIONS), "owner")

    def meaning():
        spec = read_team(owner.get("settings/file/export/").text)
        return AlertsSection.model_validate(spec.alerts), spec.approvals, spec.budgets, spec.loops

    before = meaning()
    for path in ("alerts/rules/", "settings/approvals/", "settings/budgets/", "settings/loops/"):
        assert owner.post(path, data=Fields(owner.get(path).text).values).status_code == 302
    assert meaning() == before


def test_a_refused_rule_is_named_and_nothing_typed_is_lost(as_):
    values = Fields(as_("owner").get("settings/approvals/").text).values
    values["rules.more"] = ["agnets: [lead]"]
    refused = as_("owner").post("settings/approvals/", data=values)
    assert refused.status_code == 422
    assert re.search("Rule 1.*agnets.*agents", refused.text)
    assert Fields(refused.text).values["rules.more"] == values["rules.more"]


@given(st.text(st.sampled_from('<&"\\u202e\u202e\u3164\ufe0f\U000e0100\rא')))
def test_a_marked_action_reads_back_as_the_same_call_with_nothing_blank(text):
    html = mark_invisible(json.dumps(text, ensure_ascii=False))
    assert json.loads(unescape(re.sub("</?mark>", "", html))) == text
    assert html.replace("א", "").isascii()
    assert ("<mark>" in html) == bool(set(text) & set("\u202e\u3164\ufe0f\U000e0100\r"))
