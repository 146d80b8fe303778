"""Reading an ASGI scope, for the endpoints that Django's middleware does not guard."""

from collections.abc import Awaitable, Callable, MutableMapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from channels_core.errors import Unauthorized
from channels_core.teams.roster import Actor
from channels_core.threads import in_thread
from channels_core.tokens import authenticate_token, hash_token

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
SendEvent = Callable[[MutableMapping[str, Any]], Awaitable[None]]

_actors: dict[str, Actor] = {}


def header(scope: Scope, name: bytes) -> str:
    for key, value in scope["headers"]:
        if key == name:
            return str(value.decode("latin-1"))
    return ""


def query_params(scope: Scope) -> dict[str, str]:
    return dict(parse_qsl(scope["query_string"].decode(errors="replace"), keep_blank_values=True))


def host_is_allowed(scope: Scope) -> bool:
    return _is_allowed(header(scope, b"host"))


@lru_cache(64)
def _is_allowed(host: str) -> bool:
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


def bearer_secret(authorization: str) -> str:
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthorized("Send a token in the header 'Authorization: Bearer TOKEN'.")
    return secret.strip()


async def authenticate(scope: Scope) -> Actor:
    """Whose token the request carries. Whether it still holds is decided in the transaction."""
    secret = bearer_secret(header(scope, b"authorization"))
    digest = hash_token(secret)
    if digest not in _actors:
        _actors[digest] = await in_thread(authenticate_token, secret)
    return _actors[digest]
