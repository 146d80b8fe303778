"""Looking into a running server, and workers beside it."""

import subprocess
import sys
from contextlib import contextmanager

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.remote import execute_sql
from tests.support.server import ROOT
from tests.support.services import eventually

METRICS = {"FIVEWIRE_METRICS_TOKEN": "m" * 32}


def probe(server, path, **headers):
    return httpx.get(server.url + path, headers=headers, timeout=30, trust_env=False)


def scrape(server):
    """Each sample under its name and then its labels' values, in the order of their names."""
    response = probe(server, "/metrics", authorization=f"Bearer {'m' * 32}").raise_for_status()
    return {
        " ".join([name, *(labels[key] for key in sorted(labels))]): value
        for family in text_string_to_metric_families(response.text)
        for name, labels, value, *_ in family.samples
    }


def execute(server, statement):
    server.run(execute_sql, statement)


@contextmanager
def worker(server, log, *options):
    command = [sys.executable, "-m", "celery", "-A", "console", "worker", "--without-mingle"]
    command += options
    environment = server.environment | {"FIVEWIRE_LOG_LEVEL": "info"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, cwd=ROOT, stdout=output, stderr=output) as child,
    ):
        try:
            eventually(lambda: " ready." in log.read_text(), timeout=90)
            yield child
        finally:
            child.kill()
