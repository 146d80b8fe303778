"""What people install serves the demo from an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.server import ROOT, Server
from tests.support.services import eventually

UV = Path(sys.executable).with_name("uv")


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def from_a_wheel(folder):
    run(UV, "build", "--out-dir", folder / "dist", ROOT)  # the wheel is built from the sdist
    return next(folder.glob("dist/*.whl"))


def from_git(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", [from_a_wheel, from_git])
@pytest.mark.slow
def test_an_installed_server_serves_the_demo(source, tmp_path, monkeypatch):
    environment = tmp_path / "environment"
    run(UV, "venv", "--python", sys.executable, environment)
    pins = ROOT / "requirements.txt"
    run(UV, "pip", "install", "--python", environment, "--constraint", pins, source(tmp_path))
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")

    with Server(tmp_path / "home") as server, httpx.Client(follow_redirects=True) as visitor:
        server.program = [environment / "bin" / "fivewire-server"]
        server.start("--demo")
        link = eventually(lambda: re.search(r"http://\S+/\S{20,}", server.log.read_text()), 60)[0]
        page = visitor.get(link).raise_for_status()

        assert page.text.count("data-channel=") == 5
        eventually(lambda: "partial refunds" in visitor.get(page.url).text, 60)
        files = re.findall(r'(?:href|src)="(/static/[^"#]+)', page.text)
        assert files
        for path in [*files, "/api/v1/docs"]:
            assert visitor.get(server.url + path).status_code == 200
    run(environment / "bin" / "fivewire", "--help")
