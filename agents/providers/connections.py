from collections.abc import Callable
from functools import lru_cache, wraps
from threading import Lock
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Client = TypeVar("Client")

_creation_lock = Lock()


def shared_client(make: Callable[Arguments, Client]) -> Callable[Arguments, Client]:
    """One client for all threads: each takes long to make, and importing an SDK longer."""
    cached: Any = lru_cache(16)(make)

    @wraps(make)
    def get(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Client:
        with _creation_lock:
            client: Client = cached(*args, **kwargs)
        return client

    return get


def http_options() -> dict[str, Any]:
    import httpx2

    # A redirect would take the key to an address that nobody here chose.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    return {"follow_redirects": False, "limits": limits}
