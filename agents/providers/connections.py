from collections.abc import Callable
from functools import lru_cache, wraps
from threading import Lock
from typing import Any, ParamSpec, TypeVar

from agents.providers.failures import Cause, Failure

Arguments = ParamSpec("Arguments")
Client = TypeVar("Client")

_making = Lock()


def shared_client(make: Callable[Arguments, Client]) -> Callable[Arguments, Client]:
    """One client for all threads: each takes long to make, and importing an SDK longer."""
    cached: Any = lru_cache(16)(make)

    @wraps(make)
    def get(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Client:
        with _making:
            client: Client = cached(*args, **kwargs)
        return client

    return get


def http_options() -> dict[str, Any]:
    import httpx2

    # A redirect would take the key to an address that nobody here chose.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    return {"follow_redirects": False, "limits": limits}


def timed_out(timeout: int) -> Failure:
    return Failure(Cause.TIMEOUT, f"The model did not answer within {timeout / 1000:g} s.")


def unreachable(error: BaseException) -> Failure:
    return Failure(Cause.UNAVAILABLE, f"The model's server could not be reached: {error!r}")


def unreadable(error: BaseException) -> Failure:
    return Failure(
        Cause.MALFORMED, f"The server's answer could not be read ({type(error).__name__})."
    )
