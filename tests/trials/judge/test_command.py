import json

from tests.audit.transcripts.samples import MAGENTIC
from tests.trials.commands import run_command
from trials.selectors.judgments import EXPLORATORY


def test_the_process_exits_with_the_verdict_or_with_2_on_an_error(team):
    def judge(*arguments):
        return team.server.manage("judge", team.name, *arguments, check=False)

    sealed = team.post("operator", "/judgments", {"name": "Customs", "period": "1d"}).json()["id"]
    judged = judge("--judgment", sealed)
    assert (judged.returncode, judged.stdout.splitlines()[0]) == (3, "Verdict: withheld")
    changed = judge("--judgment", sealed, "--periods", "5")
    assert (changed.returncode, "is sealed" in changed.stderr) == (2, True)


def test_registering_prints_the_id_to_judge_by(shop):
    sealed = run_command("judge", "shop", "--register", "Customs", "--period", "1d").stdout.strip()
    judged = run_command("judge", "shop", "--judgment", sealed)
    assert (judged.status, judged.stdout.splitlines()[0]) == (3, "Verdict: withheld")


def test_an_imported_team_can_be_explored_and_not_registered(db, tmp_path):
    transcript = tmp_path / "ferries.json"
    transcript.write_text(json.dumps(MAGENTIC))
    assert run_command("importlog", transcript, "--team", "ferries").status == 0
    explored = run_command("judge", "ferries", "--json")
    [history] = json.loads(explored.stdout)["conditions"][0]["repeats"]
    assert (explored.status, history["verdict"]["reasons"][0]) == (3, EXPLORATORY)
    assert history["injected_terms"] > 0
    refused = run_command("judge", "ferries", "--register", "X", "--period", "1d")
    assert (refused.status, "read-only" in refused.stderr) == (2, True)
