"""What the SDKs' clients have in common."""

from threading import Lock
from typing import Any

# Held to get a cached client, so that threads make only one: that is slow, and an import slower.
CLIENT_LOCK = Lock()


def http_options() -> dict[str, Any]:
    import httpx2

    # A redirect would take the key to an address that nobody here chose.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    return {"follow_redirects": False, "limits": limits}
