"""`make cluster`, as a person uses it."""

import re
import signal
import ssl
import subprocess
import sys

import httpx
import psutil
import pytest

from deploy.local.cluster import ROOT
from deploy.local.parts import free_port
from tests.support.services import eventually, require_cluster, scratch_folder


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_it_prints_a_link_restarts_a_dead_process_and_leaves_nothing_running(monkeypatch):
    require_cluster()
    monkeypatch.setenv("FIVEWIRE_SCREENING", "off")
    with scratch_folder() as folder, (folder / "output").open("w") as output:
        command = [sys.executable, "-m", "deploy.local", "--folder", folder / "a cluster"]
        command += ["--port", str(free_port())]
        said = (folder / "output").read_text
        with subprocess.Popen(command, cwd=ROOT, stdout=output, stderr=output) as cluster:
            try:
                eventually(lambda: "Ctrl-C" in said() or cluster.poll() is not None, timeout=300)
                tls = ssl.create_default_context(cafile=folder / "a cluster/proxy/cert.pem")
                link = re.search(r"https://\S+/link/\S+", said())[0]
                page = httpx.get(link, verify=tls, trust_env=False, follow_redirects=True)
                assert (page.status_code, "team" in page.text) == (200, True)

                second = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
                assert (second.returncode, "already running" in second.stderr) == (1, True)

                parts = psutil.Process(cluster.pid).children()
                next(part for part in parts if part.name() == "redis-server").kill()
                eventually(lambda: "redis died and was started again" in said())
                everything = psutil.Process(cluster.pid).children(recursive=True)
            finally:
                cluster.send_signal(signal.SIGTERM)

        assert cluster.returncode == 0
        assert psutil.wait_procs(everything, timeout=10)[1] == []
        assert (folder / "a cluster/database/data/PG_VERSION").exists()
