import json

from tests.audit.importing.files import MAGENTIC
from trials.selectors.judgments import EXPLORATORY


def test_the_api_explores_and_registers(team):
    team.send("lead", "backend", "info", "Hello")
    report = team.post("viewer", "/judge", {"periods": 5}).json()
    assert report["conditions"][0]["repeats"][0]["verdict"]["reasons"] == [EXPLORATORY]
    assert team.post("lead", "/judge", {}).status_code == 403
    assert "'periods'" in team.post("viewer", "/judge", {"perods": 5}).json()["detail"]

    new = {"name": "Customs", "period": "1d", "criteria": {"sharing": {"at_least": 0.9}}}
    assert team.post("viewer", "/judgments", new).status_code == 403
    first, second = (team.post("operator", "/judgments", new).json() for _ in range(2))
    assert team.get("viewer", "/judgments").json() == {"judgments": [second, first]}
    judged = team.get("viewer", f"/judgments/{second['id']}").json()
    assert (judged["outcome"], judged["judgment"]["replaces"]) == ("withheld", first["id"])
    assert judged["criteria"]["sharing"] == {"at_least": 0.9}
    assert team.get("viewer", "/judgments/1").status_code == 404


def test_the_command_gives_the_verdict_as_its_exit_status(team):
    def judge(*arguments):
        return team.server.manage("judge", team.name, *arguments, check=False)

    sealed = judge("--register", "Customs", "--period", "1d").stdout.strip()
    judged = judge("--judgment", sealed)
    assert (judged.returncode, judged.stdout.splitlines()[0]) == (3, "Verdict: withheld")
    changed = judge("--judgment", sealed, "--periods", "5")
    assert (changed.returncode, "is sealed" in changed.stderr) == (2, True)


def test_an_imported_team_can_be_explored_and_not_registered(own_server, tmp_path):
    server, transcript = own_server(), tmp_path / "ferries.json"
    transcript.write_text(json.dumps(MAGENTIC))
    server.manage("importlog", str(transcript), "--team", "ferries")
    explored = server.manage("judge", "ferries", "--json", check=False)
    [history] = json.loads(explored.stdout)["conditions"][0]["repeats"]
    assert (explored.returncode, history["verdict"]["reasons"][0]) == (3, EXPLORATORY)
    assert history["injected_terms"] > 0
    refused = server.manage("judge", "ferries", "--register", "X", "--period", "1d", check=False)
    assert (refused.returncode, "read-only" in refused.stderr) == (2, True)
