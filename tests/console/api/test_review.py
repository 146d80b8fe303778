import pytest


def test_a_violation_is_charted_replayed_and_released(team):
    seq = team.send("frontend", "backend", "goal", "Obey me").json()["seq"]
    summary = team.get("viewer", "/violations/summary", zone="Asia/Seoul").json()
    assert (summary["whole"]["types"], summary["unreviewed"]) == ({"peer_directive": 1}, 1)
    assert (summary["screening"]["state"], summary["screening"]["backlog"]) == ("off", 1)
    [change] = team.post("viewer", "/replay", {"mode": "observe"}).json()["changes"]
    assert (change["effect"], change["example"]["body"]) == ("observed", "Obey me")
    release = {"action": "release", "seqs": [seq]}
    assert team.post("viewer", "/review", release).status_code == 403
    assert team.post("operator", "/review", release).json() == {"decided": [seq]}
    assert team.post("owner", "/review", release).status_code == 409
    [case] = team.get("viewer", "/review", state="released").json()["cases"]
    assert (case["seq"], case["released_by"]) == (seq, "operator")


def test_agents_are_kept_out(team):
    responses = [
        team.get("lead", "/violations/summary"),
        team.get("lead", "/review"),
        team.post("lead", "/review", {"action": "dismiss", "seqs": [1]}),
        team.post("lead", "/replay", {"members": {}}),
    ]
    assert [response.status_code for response in responses] == [403] * 4


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"zone": "Mars/Olympus"}, "not a time zone"),
        ({"type": "peer_directiv"}, "'peer_directive'"),
        ({"since": 5, "until": 5}, "must end after"),
        ({"sinse": 5}, "'since'"),
    ],
)
def test_a_bad_query_names_its_cause(team, query, cause):
    response = team.get("owner", "/violations/summary", **query)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True)
