import subprocess
import sys
from pathlib import Path


def test_a_pilot_is_started_stopped_and_judged_over_http(team):
    new = {"period": "1h", "mode": "observe", "criteria": {"lease_collisions": 0}}
    for member in ("backend", "viewer", "operator"):
        assert team.post(member, "/pilots", new).status_code == 403
    started = team.post("owner", "/pilots", new)
    assert started.status_code == 201
    path = f"/pilots/{started.json()['id']}"
    assert team.send("backend", "frontend", "goal").status_code == 201
    assert team.post("viewer", f"{path}/stop").status_code == 403
    assert team.post("operator", f"{path}/stop").json()["state"] == "stopped"
    assert team.send("backend", "frontend", "goal").status_code == 403

    for readable in ("/pilots", f"{path}/verdict", f"{path}/report"):
        assert team.get("backend", readable).status_code == 403
    assert team.get("viewer", "/pilots/1/verdict").status_code == 404
    assert team.get("viewer", f"{path}/verdict", partail=True).status_code == 422
    assert team.get("viewer", f"{path}/verdict").json()["outcome"] == "withheld"
    assert team.get("viewer", f"{path}/report", format="html").text.startswith("<!doctype")

    judged = subprocess.run(
        [Path(sys.executable).with_name("fivewire"), "pilot", "--token-file", "-"],
        env={"FIVEWIRE_URL": team.server.url},
        input=team.tokens["viewer"],
        capture_output=True,
        text=True,
    )
    assert judged.returncode == 3, judged.stderr
    assert "operator stopped the pilot early" in judged.stdout
