import errno
import json
import logging
import socket
import ssl
import tomllib

import httpx
import pytest
from django.db import Error, connection, transaction
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from ops.monitoring.log_redaction import OWN_PACKAGES, describe_error, redacted_message
from tests.support.processes import execute, probe, worker
from tests.support.server import ROOT
from tests.support.services import eventually, free_port, run_redis

SECRET = "tangerine-7c41"


def logged(name, message, *values):
    return redacted_message(
        logging.LogRecord(name, logging.ERROR, "a.py", 1, message, values, None)
    )


def test_every_package_of_the_server_counts_as_our_own():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert {*OWN_PACKAGES, "fivewire"} == set(project["tool"]["importlinter"]["root_packages"])


def test_errors_that_quote_a_value_lose_it_and_keep_their_kind(db):
    with pytest.raises(ValidationError, match=SECRET) as invalid:
        TypeAdapter(int).validate_python(SECRET)
    with pytest.raises(Error, match="tangerine") as refused, transaction.atomic():
        connection.cursor().execute("SELECT tangerine")
    with pytest.raises(Error) as missing, transaction.atomic():
        connection.cursor().execute("SELECT 1 FROM nowhere")

    assert describe_error(invalid.value) == "ValidationError"
    assert "Error: " in describe_error(refused.value)
    assert "nowhere" in describe_error(missing.value)


def test_a_cause_that_holds_no_data_is_kept_even_when_a_library_wraps_it():
    with pytest.raises(httpx.ConnectError) as refused:
        httpx.get(f"http://127.0.0.1:{free_port()}/{SECRET}", trust_env=False)
    certificate = ssl.SSLCertVerificationError(1, "certificate verify failed")
    name = socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    assert describe_error(refused.value) == "ConnectError: Connection refused"
    assert describe_error(OSError(errno.ENOSPC, SECRET)) == "OSError: No space left on device"
    assert "certificate verify failed" in describe_error(certificate)
    assert "not known" in describe_error(name)


def test_a_server_out_of_file_handles_says_so(own_server):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can lower a running process's limit")
    server = own_server().start()
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, 3))

    with socket.create_connection(("127.0.0.1", server.port)):
        assert eventually(lambda: "want of file handles" in server.log.read_text())


@given(text=st.text())
def test_no_text_of_an_exception_or_a_library_is_kept(text):
    assert logged("console.x", "Failed: %r", ValueError(text)) == "Failed: ValueError"
    assert logged("httpx", "Got %d for %s", 500, text) == "Got 500 for …"
    assert logged("asyncio", f"Task {text}") == "Reported at a.py:1"


@pytest.mark.parametrize(
    "value", ["/link/{}", "/api/v1/hooks/{}", "/x?code={}", "slack://{}", "fw_agent_{}", "whsec_{}"]
)
def test_secrets_with_a_known_shape_are_masked_in_our_own_lines(value):
    assert SECRET not in logged("console.x", "%s failed", value.format(SECRET))


@pytest.mark.parametrize("format", ["text", "json"])
def test_real_failures_are_logged_without_their_data(own_server, on_postgres, format):
    server = own_server(FIVEWIRE_LOG_FORMAT=format, FIVEWIRE_LOG_LEVEL="debug").start()
    team = server.new_team()
    link = httpx.URL(team.login_link("owner"))
    if on_postgres:  # which quotes the whole row that it refuses
        execute(server, "ALTER TABLE log ADD CHECK (kind <> 'info')")
    else:
        refuse = f"BEGIN SELECT RAISE(ABORT, 'no {SECRET}'); END"
        execute(server, f"CREATE TRIGGER refuse BEFORE INSERT ON log {refuse}")
    execute(server, "ALTER TABLE console_link RENAME TO away")
    execute(server, "ALTER TABLE django_session RENAME TO gone")

    assert team.send("lead", "backend", "info", SECRET).status_code == 500
    cookie = f"fivewire_session={SECRET}"
    assert probe(server, f"{link.path}?next={SECRET}", cookie=cookie).status_code == 500
    assert probe(server, f"/teams/{team.name}/?q={SECRET}", cookie=cookie).status_code == 500
    assert probe(server, f"/{SECRET}", host=SECRET).status_code == 400
    server.process.terminate()
    server.process.wait()

    log = server.log.read_text()
    for expected in ("IntegrityError", "500 at /link/<secret>", "console_link", "send answered"):
        assert expected in log
    for secret in (SECRET, link.path, team.tokens["lead"]):
        assert secret not in log
    if format == "json":
        assert "/link/" not in log.replace("/link/<secret>", "").replace("/link/…", "")
        lines = [json.loads(line) for line in log.splitlines()]
        assert all({"time", "level", "logger", "message"} <= set(line) for line in lines)


def test_a_workers_log_is_json_without_a_failed_jobs_data(own_server, tmp_path):
    log = tmp_path / "worker.log"
    with run_redis() as url:
        server = own_server(REDIS_URL=url, FIVEWIRE_LOG_FORMAT="json").start()
        with worker(server, log) as process:
            execute(
                server,
                "INSERT INTO channels_core_job (name, key, payload, due_at, revision, "
                "leased_until, attempts, last_error) VALUES ('alerts.send', 'x', "
                f"""'{{"receiver_id": "{SECRET}"}}', 0, 0, 0, 0, '')""",
            )
            eventually(lambda: "failed" in log.read_text(), timeout=30)
            process.terminate()
            process.wait(timeout=30)

    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert any("Warm shutdown" in line["message"] for line in lines)
    assert any(line.get("exception", "").endswith("ValueError") for line in lines)
    assert SECRET not in log.read_text()


@pytest.mark.parametrize(
    ("setting", "cause"), [({"FIVEWIRE_HSTZ": "on"}, "FIVEWIRE_HSTS"), ({}, "Cannot listen")]
)
def test_a_refusal_to_start_is_a_json_line_too(own_server, setting, cause):
    server = own_server(FIVEWIRE_LOG_FORMAT="json", **setting)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = server.manage("serve", "--port", taken.getsockname()[1], check=False)

    line = json.loads(done.stderr)
    assert (done.returncode, line["level"]) == (1, "critical")
    assert cause in line["message"]
