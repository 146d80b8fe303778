import io
import json

from tests.support.jobs import run_due
from tests.support.screening import screen
from tests.trials.commands import run_command
from tests.trials.studies.societies import WITH_CONTROL, coiners, source
from trials.models import Study


def test_the_command_asks_before_it_starts_and_gives_the_verdict_as_its_status(
    lab, tmp_path, monkeypatch
):
    lab.model.script = coiners()
    file = tmp_path / "study.yaml"
    file.write_text(source(generations=12, conditions=WITH_CONTROL))

    def study(action, *arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return run_command("study", action, "shop", *arguments)

    unanswered = study("start", file, "--as", "owner")
    assert (unanswered.status, Study.objects.exists()) == (2, False)
    assert "48 model calls" in unanswered.stderr
    assert "Screening is off" in unanswered.stderr
    study_id = int(study("start", file, "--as", "owner", typed="y\n").stdout)
    run_due()
    assert Study.objects.get(seq=study_id).status == "ended"
    unchecked = study("verdict", study_id)
    assert (unchecked.status, "unchecked texts" in unchecked.stdout) == (3, True)
    screen(lab.cast.team.pk, {})
    met = study("verdict", study_id, "--json", "--partial")
    assert (met.status, json.loads(met.stdout)["partial"]) == (0, False)
    assert study("verdict", 999).status == 2
