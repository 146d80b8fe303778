"""The client's address and scheme behind a reverse proxy, which are corrected in the ASGI scope."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings

from web.asgi import Scope, header

_LOOPBACK_ORIGIN = re.compile(r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


def apply_forwarded_headers(scope: Scope) -> None:
    """Accept X-Forwarded-For and X-Forwarded-Proto from a trusted proxy only.

    An https public URL means that TLS ends in front of us, so a request counts as secure unless a
    trusted proxy says that it was not. That is why an unlisted proxy causes no redirect loop.
    """
    secure = settings.PUBLIC_URL.startswith("https:")
    if settings.TRUSTED_PROXIES and scope.get("client") and _is_trusted(scope["client"][0]):
        scope["client"] = [_client_ip(scope["client"][0], _values(scope, b"x-forwarded-for")), 0]
        if schemes := _values(scope, b"x-forwarded-proto"):
            secure = schemes[-1].lower() in ("https", "wss")
    if secure:
        scope["scheme"] = "wss" if scope["type"] == "websocket" else "https"
        _allow_tunnel(scope)


def _allow_tunnel(scope: Scope) -> None:
    """A page opened on loopback, as through SSH, must still match its own request's origin."""
    origin = header(scope, b"origin")
    if _LOOPBACK_ORIGIN.fullmatch(origin) and origin == f"http://{header(scope, b'host')}":
        others = [each for each in scope["headers"] if each[0] != b"origin"]
        scope["headers"] = [*others, (b"origin", origin.replace("http", "https", 1).encode())]


def _client_ip(peer: str, hops: list[str]) -> str:
    """Each proxy appends its peer. Anything left of the last untrusted address may be forged."""
    for hop in reversed(hops):
        if (address := _parse_ip(hop)) is None:
            break
        peer = str(address)
        if not _is_trusted(peer):
            break
    return peer


def _values(scope: Scope, name: bytes) -> list[str]:
    lines = [value.decode("latin-1") for key, value in scope["headers"] if key == name]
    return [value.strip() for line in lines for value in line.split(",")]


@lru_cache(1024)
def _parse_ip(hop: str) -> IPv4Address | IPv6Address | None:
    if hop.startswith("[") or hop.count(":") == 1:  # some proxies add the port
        hop = hop[1:].partition("]")[0] if hop.startswith("[") else hop.partition(":")[0]
    try:
        address = ip_address(hop)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_trusted(host: str) -> bool:
    address = _parse_ip(host)
    return address is not None and any(address in proxies for proxies in settings.TRUSTED_PROXIES)
