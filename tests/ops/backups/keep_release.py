"""`python -m tests.ops.backups.keep_release FOLDER NAME` stores data with the release
unpacked in FOLDER, and keeps it in `releases/NAME`, where the upgrade tests find it."""

import json
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.ops.backups.sample_data import fill  # noqa: E402
from tests.support.models import StandIn  # noqa: E402
from tests.support.receiver import StubReceiver  # noqa: E402
from tests.support.server import Server  # noqa: E402

release, kept = Path(sys.argv[1]).resolve(), Path(__file__).parent / "releases" / sys.argv[2]
kept.mkdir(parents=True, exist_ok=True)
with tempfile.TemporaryDirectory() as folder, StandIn() as model, StubReceiver() as service:
    variables = {"PYTHONPATH": f"{release}:{release}/client", "FIVEWIRE_PRIVATE_RECEIVERS": "on"}
    with Server(Path(folder, "home"), **variables, **model.environment) as server:
        server.program = [sys.executable, release / "manage.py"]
        where = "import alerts, channels_core; print(alerts.__file__, channels_core.__file__)"
        assert server.manage("shell", "--no-imports", "-c", where).stdout.count(str(release)) == 2
        known = fill(server.start("--demo"), model, service)
        time.sleep(10)  # for the demo's first scene
        server.kill()
        for team in ("shop", "demo"):
            (kept / f"{team}.jsonl").write_text(server.manage("export", team).stdout)
        server.manage("backup", kept / "backup.zip")
    with closing(sqlite3.connect(server.home / "fivewire.sqlite3")) as database:
        dump = "\n".join(database.iterdump()).replace(service.url, "RECEIVER_URL")
    (kept / "sqlite.sql").write_bytes(f"{dump}\n".encode())
    del known["session"]  # it would have expired by the time of a test
    (kept / "known.json").write_text(json.dumps(known, indent=1) + "\n")
