"""Makes the servers on one PostgreSQL database share a secret key, by an advisory lock."""

import hashlib
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from channels_core.sql import advisory_lock
from ops import sql

if TYPE_CHECKING:
    from psycopg import Connection


def hold_secret_key_lock() -> None:
    """Refuse to serve beside a server with another secret key, which would sign people out.

    Each server holds a lock named after its key, so the key can change once all have stopped.
    """
    if connection.vendor != "postgresql":
        return
    fingerprint = int.from_bytes(hashlib.sha256(settings.SECRET_KEY.encode()).digest()[:4]) >> 1
    with advisory_lock():
        holder = sql.lock_secret_key(fingerprint)
        if sql.other_secret_key_is_locked(fingerprint):
            holder.close()
            raise ImproperlyConfigured(
                "a running server uses this database with another secret key, so sign-ins would "
                "not carry between the two. Give every server the same FIVEWIRE_SECRET_KEY (a "
                "generated one is the file secret-key in that server's data folder). To change "
                "the key, stop all servers first."
            )
    threading.Thread(target=_keep_locked, args=[holder, fingerprint], daemon=True).start()


def _keep_locked(holder: "Connection", fingerprint: int) -> None:
    import psycopg

    while True:
        time.sleep(1)
        with suppress(psycopg.Error):
            if holder.closed:  # the database restarted
                holder = sql.lock_secret_key(fingerprint)
                # By itself, the pool finds dead connections one by one, with a pause after each.
                if pool := getattr(connection, "pool", None):
                    pool.check()
            holder.execute("SELECT 1")
