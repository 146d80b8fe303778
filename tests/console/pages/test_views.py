import httpx
import pytest

PAGES = [
    "",
    "needs/",
    "violations/",
    "violations/review/",
    "agents/backend/",
    "agents/backend/peer/",
    "messages/{seq}/body",
    "messages/{seq}/source",
]
ACTIONS = [
    "pause",
    "resume",
    "needs/1/dismiss",
    "agents/backend/send",
    "agents/backend/pause",
    "agents/backend/resume",
    "messages/{seq}/pin",
    "messages/{seq}/withdraw",
    "messages/{seq}/retry",
    "violations/review/decide",
]


@pytest.fixture(scope="module")
def seq(team):
    team.send("backend", "owner", "question", "Which currency?")
    return team.send("owner", "backend", "correction", "Use **cents**.").json()["seq"]


def receipt(team, seq):
    return team.get("owner", f"/messages/{seq}").json()["receipt"]


def is_paused(team, agent):
    return team.get(agent, "/inbox", peek=True).json()["paused"]


@pytest.mark.parametrize("path", PAGES)
def test_a_page_opens_only_to_a_get_from_its_own_team(as_, outsider, seq, path):
    url = as_("viewer").base_url.join(path.format(seq=seq))
    assert as_("viewer").get(url).status_code == 200
    assert as_("owner").post(url).status_code == 405
    assert outsider.get(url).status_code == 401
    assert httpx.get(url, trust_env=False).headers["location"].startswith("/sign-in/")


@pytest.mark.parametrize("path", ACTIONS)
def test_an_action_needs_a_post_from_an_operator_of_the_team(as_, outsider, seq, path):
    url = as_("owner").base_url.join(path.format(seq=seq))
    assert as_("owner").get(url).status_code == 405
    assert as_("owner").post(url, headers={"X-CSRFToken": ""}).status_code == 403
    assert as_("viewer").post(url).status_code == 403
    assert outsider.post(url).status_code == 401


@pytest.mark.parametrize(
    "path",
    ["agents/nobody/", "agents/owner/", "agents/backend/mail/", f"messages/{'9' * 30}/body"],
)
def test_an_unknown_address_is_not_found(as_, path):
    assert as_("owner").get(path).status_code == 404


@pytest.mark.parametrize(
    ("path", "cause"),
    [("agents/backend/?knid=goal", "nearest valid one"), ("violations/review/?before=x", "before")],
)
def test_a_bad_query_names_its_cause(as_, path, cause):
    response = as_("owner").get(path)
    assert (response.status_code, cause in response.text) == (422, True)


@pytest.mark.parametrize("path", ["", "needs/", "agents/backend/"])
def test_a_viewer_sees_no_controls(as_, seq, path):
    assert "hx-post" in as_("operator").get(path).text
    assert "hx-post" not in as_("viewer").get(path).text


def test_the_first_paint_has_five_panes_and_their_rows(as_, seq):
    html = as_("viewer").get("agents/backend/").text
    assert html.count("data-channel=") == 5
    assert "Use <strong>cents</strong>." in html


def test_a_draft_sent_twice_arrives_once(as_, team):
    draft = {"kind": "correction", "body": "Only once.", "key": "draft-1"}
    codes = [as_("operator").post("agents/tester/send", data=draft).status_code for _ in "ab"]
    assert codes == [204, 204]
    [message] = team.inbox("tester")
    assert (message["channel"], message["sender"]) == ("sideways", "operator")


@pytest.mark.parametrize(
    ("to", "draft", "code", "cause"),
    [
        ("frontend", {"kind": "goal", "body": "x"}, 409, "does not carry 'goal'"),
        ("frontend", {"kind": "correction", "body": " "}, 422, "empty"),
        ("frontend", {"kind": "correction", "body": "x" * 300_000}, 413, "256 KiB"),
        ("frontend", {"kind": "correction", "body": "x", "sender": "lead"}, 422, "sender"),
        ("@subordinates", {"kind": "goal", "body": "x"}, 404, "no member"),
    ],
    ids=["refused", "empty", "too long", "another sender", "group"],
)
def test_a_failed_send_says_why(as_, team, to, draft, code, cause):
    response = as_("operator").post(f"agents/{to}/send", data=draft)
    assert (response.status_code, cause in response.text) == (code, True)
    assert team.inbox("frontend") == []


def test_a_pause_covers_an_agent_its_subtree_or_the_team(as_, team):
    def paused_after(path, **fields):
        assert as_("operator").post(path, data=fields).status_code == 204
        return [name for name in ("lead", "backend", "tester") if is_paused(team, name)]

    assert paused_after("agents/backend/pause") == ["backend"]
    assert paused_after("agents/backend/pause", subtree="true") == ["backend", "tester"]
    assert paused_after("agents/backend/resume") == ["tester"]
    assert paused_after("pause") == ["lead", "backend", "tester"]
    assert paused_after("resume") == []


def test_a_correction_is_pinned_then_withdrawn(as_, team):
    seq = team.send("owner", "lead", "correction").json()["seq"]
    assert as_("operator").post(f"messages/{seq}/pin").status_code == 204
    assert receipt(team, seq)["standing"]
    assert as_("operator").post(f"messages/{seq}/withdraw").status_code == 204
    assert receipt(team, seq)["withdrawn"]
    assert as_("operator").post(f"messages/{seq}/pin").status_code == 409


def test_violations_are_paged(as_, team):
    orders = [{"to": "frontend", "kind": "goal", "body": f"order {n}."} for n in range(60)]
    results = team.post("backend", "/messages/batch", {"messages": orders}).json()["results"]
    older = f"?before={results[10]['seq']}"
    first, second = (as_("viewer").get(f"violations/review/{query}").text for query in ("", older))
    assert [n for n in range(60) if f"order {n}." in first] == list(range(10, 60))
    assert [n for n in range(60) if f"order {n}." in second] == list(range(10))
    assert older in first
