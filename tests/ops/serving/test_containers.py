"""No container runs here. These hold the two files to the programs that they start."""

import re
import subprocess
import sys
import tomllib
from string import Template

import pytest
from django.core.management import get_commands, load_command_class
from ruamel.yaml import YAML

from tests.support.processes import worker
from tests.support.server import ROOT
from tests.support.services import run_redis

TEXT = (ROOT / "compose.yaml").read_text()
GIVEN = {
    "POSTGRES_PASSWORD": "p" * 64,
    "REDIS_PASSWORD": "r" * 64,
    "FIVEWIRE_SECRET_KEY": "0123456789abcdef" * 4,
    "FIVEWIRE_PUBLIC_URL": "https://fivewire.example.com",
}
FILLED = re.sub(r"\$\{(\w+):([-?])(.*?)\}", lambda m: m[3] if m[2] == "-" else GIVEN[m[1]], TEXT)
SERVICES = YAML(typ="safe").load(FILLED)["services"]


def test_only_the_proxy_is_published_and_only_it_is_trusted():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy"]
    address = SERVICES["proxy"]["networks"]["default"]["ipv4_address"]
    assert SERVICES["server-1"]["environment"]["FIVEWIRE_TRUSTED_PROXIES"] == address


def test_no_secret_has_a_default():
    assert set(re.findall(r"\$\{(\w+):\?", TEXT)) == set(GIVEN)
    assert set(re.findall(r"\$\{(\w+):-", TEXT)) == {"SUBNET", "HTTPS_PORT"}


def test_the_proxy_gets_every_value_and_both_servers():
    values = SERVICES["proxy"]["environment"]
    configuration = Template((ROOT / "deploy/nginx.conf").read_text()).safe_substitute(values)

    assert "${" not in configuration
    for name in ("server-1", "server-2"):
        assert f"{SERVICES[name]['networks']['default']['ipv4_address']}:8000" in configuration


@pytest.mark.parametrize("name", ["server-1", "screener"])
def test_the_commands_and_settings_are_real(own_server, name):
    _, command, *options = SERVICES[name]["command"]
    load_command_class(get_commands()[command], command).create_parser("", command).parse_args(
        options
    )

    server = own_server(**SERVICES[name]["environment"])
    assert "no issues" in server.manage("check", "--deploy", "--fail-level", "WARNING").stdout


def test_the_health_checks_tell_running_from_stopped(own_server, tmp_path):
    def passes(command):
        path = f"{sys.prefix}/bin:{server.environment['PATH']}"
        environment = server.environment | {"PATH": path}
        return not subprocess.run(command, env=environment, cwd=ROOT).returncode

    with run_redis() as url:
        server = own_server(REDIS_URL=url).start()
        _, *ready = SERVICES["server-1"]["healthcheck"]["test"]
        ready = [part.replace("8000", str(server.port)) for part in ready]
        ping = ["sh", "-c", SERVICES["worker"]["healthcheck"]["test"][1].replace("$$", "$")]
        with worker(server, tmp_path / "log", *SERVICES["worker"]["command"][4:]):
            assert passes(ping)
        assert passes(ready)
        server.kill()
        assert not passes(ready)


def test_the_build_context_holds_all_that_the_wheel_needs():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    let_in = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)

    assert set(wheel["targets"]["wheel"]["only-include"]) <= set(let_in)
