"""What the processes on one PostgreSQL database settle among themselves, by advisory locks."""

import hashlib
import threading
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from channels_core.sql import SECRET_KEY_LOCK, advisory_lock

_LOOK_EVERY_SECONDS = 1
_OTHER_KEYS = """
    SELECT 1 FROM pg_locks
    WHERE locktype = 'advisory' AND classid = %s AND objid <> %s AND objsubid = 2
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def hold_secret_key_lock() -> None:
    """Refuse to serve beside a server with another secret key, which would sign people out.

    Each server holds a lock named after its key, so the key can change once all have stopped.
    """
    if connection.vendor != "postgresql":
        return
    with advisory_lock():
        line = _show_key()
        if line.execute(_OTHER_KEYS, [SECRET_KEY_LOCK, _fingerprint()]).fetchone():
            line.close()
            raise ImproperlyConfigured(
                "a running server uses this database with another secret key, so sign-ins would "
                "not carry between the two. Give every server the same FIVEWIRE_SECRET_KEY (a "
                "generated one is the file secret-key in that server's data folder). To change "
                "the key, stop all servers first."
            )
    threading.Thread(target=_stay, args=[line], name="database watch", daemon=True).start()


def _fingerprint() -> int:
    return int.from_bytes(hashlib.sha256(settings.SECRET_KEY.encode()).digest()[:4]) >> 1


def _show_key() -> Any:
    import psycopg

    line = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    line.execute("SELECT pg_advisory_lock_shared(%s, %s)", [SECRET_KEY_LOCK, _fingerprint()])
    return line


def _stay(line: Any) -> None:
    import psycopg

    while True:
        time.sleep(_LOOK_EVERY_SECONDS)
        with suppress(psycopg.Error):
            if line.closed:  # the database restarted
                line = _show_key()
                # By itself, the pool finds dead connections one by one, with a rest after each.
                if pool := getattr(connection, "pool", None):
                    pool.check()
            line.execute("SELECT 1")
