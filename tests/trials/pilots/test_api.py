import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread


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


def test_the_client_does_not_exit_as_if_not_met_when_the_server_fails(team):
    class Failing(BaseHTTPRequestHandler):
        def do_GET(self):
            body = b'{"detail": "It broke."}'
            self.send_response(500)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Failing) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        judged = subprocess.run(
            [Path(sys.executable).with_name("fivewire"), "pilot", "--token-file", "-"],
            env={"FIVEWIRE_URL": f"http://127.0.0.1:{server.server_port}"},
            input=team.tokens["viewer"],
            capture_output=True,
            text=True,
        )
        server.shutdown()
    assert (judged.returncode, judged.stderr) == (5, "fivewire: It broke.\n")
