"""MLflow and Phoenix from PyPI, each in an environment of its own, on loopback and offline."""

import os
import secrets
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from ipaddress import ip_address
from pathlib import Path

import httpx
import psutil
import psycopg
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from bench.harness import text
from tests.support.server import ROOT
from tests.support.services import eventually, free_port

ENVIRONMENTS = Path(os.environ.get("BENCH_PEERS", ROOT / ".venv-peers"))


def trace(spans):
    """A trace's id, and an OTLP request that holds it: spans of 300 characters under one root."""
    request, trace_id, now = ExportTraceServiceRequest(), secrets.token_bytes(16), time.time_ns()
    into, parent = request.resource_spans.add().scope_spans.add().spans, b""
    for _ in range(spans):
        span = into.add(trace_id=trace_id, span_id=secrets.token_bytes(8), parent_span_id=parent)
        span.name, span.start_time_unix_nano, span.end_time_unix_nano = "message", now, now + 1000
        span.attributes.add(key="input.value").value.string_value = text()
        parent = parent or span.span_id
    return trace_id.hex(), request.SerializeToString()


class Peer:
    def __init__(self, folder, postgres_url):
        self.folder, self.port = folder, free_port()
        self.database_url = postgres_url or f"sqlite:///{folder}/peer.sqlite3"
        self.python = ENVIRONMENTS / self.name.lower() / "bin/python"
        self.process = None

    def install(self):
        home = self.python.parents[1]
        if not self.python.exists():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
        uv = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode"]
        subprocess.run([*uv, "--python", self.python, *self.packages], check=True)

    def start(self):
        arguments, variables = self.command()
        with (self.folder / "log").open("a") as log:
            self.process = psutil.Popen(
                [self.python, *map(str, arguments)],
                env={"PATH": str(self.python.parent), "HOME": str(self.folder)} | variables,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        with httpx.Client(trust_env=False) as http:
            eventually(lambda: self._is_healthy(http), timeout=180)
        for process in self.processes():
            for held in process.net_connections():
                assert ip_address(held.laddr.ip.removeprefix("::ffff:")).is_loopback, held

    def _is_healthy(self, http):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx.TransportError):
            return http.get(f"http://127.0.0.1:{self.port}{self.health}").is_success

    def processes(self):
        return [self.process, *self.process.children(recursive=True)]

    def kill(self):
        if self.process and self.process.poll() is None:
            processes = self.processes()
            for process in processes:
                process.kill()
            psutil.wait_procs(processes, timeout=5)

    def stored(self):
        """Read from its database, because Phoenix answers before it has stored anything."""
        path = self.database_url.removeprefix("sqlite:///")
        opening = psycopg.connect if path == self.database_url else sqlite3.connect
        with closing(opening(path)) as database:
            return database.execute("SELECT count(*) FROM spans").fetchone()[0]


class MLflow(Peer):
    name, health = "MLflow", "/health"
    packages = ["mlflow==3.19.0", "psycopg2-binary"]
    headers = {"x-mlflow-experiment-id": "0"}

    def command(self):
        """With one worker and no job runner, which is its lightest form."""
        arguments = ["-m", "mlflow", "server", "--host", "127.0.0.1", "--port", self.port]
        store = self.database_url.replace("postgresql:", "postgresql+psycopg2:")
        return [*arguments, "--workers", 1, "--backend-store-uri", store], {
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }

    def lookup(self, trace_id):
        return f"/api/3.0/mlflow/traces/tr-{trace_id}"


# Phoenix has no setting for its gRPC address, and would listen on every interface.
_PHOENIX = """
from grpc.aio._server import Server
listen = Server.add_insecure_port
Server.add_insecure_port = lambda self, address: listen(self, address.replace("[::]", "127.0.0.1"))
from phoenix.server.main import main
main()
"""


class Phoenix(Peer):
    name, health = "Phoenix", "/healthz"
    packages = ["arize-phoenix[pg]==20.26.1", "opentelemetry-sdk<1.46"]
    headers = {}

    def command(self):
        return ["-c", _PHOENIX, "serve"], {
            "PHOENIX_HOST": "127.0.0.1",
            "PHOENIX_PORT": str(self.port),
            "PHOENIX_GRPC_PORT": str(free_port()),
            "PHOENIX_WORKING_DIR": str(self.folder),
            "PHOENIX_SQL_DATABASE_URL": self.database_url,
            "PHOENIX_TELEMETRY_ENABLED": "false",
            "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
            "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
        }

    def lookup(self, trace_id):
        return f"/v1/projects/default/spans?trace_id={trace_id}"
