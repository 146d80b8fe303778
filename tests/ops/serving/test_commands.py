import json
import signal
from importlib.metadata import version

import pytest

from tests.support.processes import execute
from tests.support.teams import team_data


def test_a_team_and_token_made_before_the_first_start_work(own_server, tmp_path):
    server, file = own_server(empty=True), tmp_path / "team.yaml"
    file.write_text(json.dumps(team_data()))

    assert server.manage("team", "apply", file).stdout == "shop: created\n"
    token = server.manage("token", "shop", "lead").stdout
    server.start()

    assert server.call(token.removesuffix("\n"), "GET", "/me").json()["name"] == "lead"
    file.write_text(server.manage("team", "export", "shop").stdout)
    assert server.manage("team", "apply", file).stdout == "shop: no change\n"


@pytest.mark.any_database
def test_the_help_and_the_version_are_fivewires_and_not_djangos(own_server):
    server = own_server()
    listed = server.manage("--help").stdout
    assert "loginlink" in listed
    assert "flush" not in listed
    assert "--pythonpath" not in server.manage("verifyexport", "--help").stdout
    assert server.manage("--version").stdout.strip() == version("fivewire")


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["verify", "shop"], {}, "no team named 'shop'"),
        (["team", "apply", "absent.yaml"], {}, "Cannot read absent.yaml"),
        (["verify", "shop"], {"FIVEWIRE_HOEM": "x"}, "nearest valid one is FIVEWIRE_HOME"),
        (["verify", "shop"], {"DATABASE_URL": "mysql://x"}, "DATABASE_URL must start with"),
    ],
)
def test_a_command_fails_with_its_cause(own_server, arguments, environment, cause):
    done = own_server(**environment).manage(*arguments, check=False)

    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_verify_fails_on_a_changed_log(own_server):
    server = own_server()
    team = server.new_team()
    execute(server, "UPDATE log SET body = 'x' WHERE seq = 2")

    done = server.manage("verify", team.name, check=False)

    assert done.returncode == 1
    assert "entry 2" in done.stderr


def test_a_busy_port_is_named_and_a_signal_stops_the_server_cleanly(own_server):
    server = own_server().start()

    assert "Cannot listen" in server.manage("serve", "--port", server.port, check=False).stderr
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(timeout=15) == 0
    assert "Traceback" not in server.log.read_text()


def test_the_migrations_match_the_models(own_server):
    assert "No changes" in own_server().manage("makemigrations", "--check", "--dry-run").stdout
