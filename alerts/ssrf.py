"""SSRF protection: receivers may not be at private addresses.

The check is made as each socket connects, on the address that it really connects to. So it holds
for every scheme, and for a name that resolves differently the second time.
"""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any

from django.conf import settings

from channels_core.i18n import Sentence

PRIVATE_ADDRESS_ERROR = Sentence(
    "This receiver is at a private address. "
    "To allow those, start the server with FIVEWIRE_PRIVATE_RECEIVERS=on."
)
_NAT64 = IPv6Network("64:ff9b::/96")
_refused: ContextVar[list[str] | None] = ContextVar("refused", default=None)


def is_public(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(str(IPv4Address(address.packed[-4:])))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def resolves_privately(host: str) -> bool:
    """For a clear error when a receiver is added. A name that does not resolve yet may pass."""
    if settings.PRIVATE_RECEIVERS:
        return False
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False
    return not all(is_public(str(address[0])) for *_, address in found)


@contextmanager
def block_private_addresses() -> Iterator[list[str]]:
    """Yields the addresses refused so far. Apprise hands the context on to its threads."""
    refused: list[str] = []
    if not settings.PRIVATE_RECEIVERS:
        _install()
    token = _refused.set(refused)
    try:
        yield refused
    finally:
        _refused.reset(token)


def is_blocking() -> bool:
    return _refused.get() is not None


@cache
def _install() -> None:
    sys.addaudithook(_check)


def _check(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        return
    refused, address = _refused.get(), arguments[1]
    if refused is None or address is None or settings.PRIVATE_RECEIVERS:
        return
    if not (isinstance(address, tuple) and is_public(str(address[0]))):
        refused.append(str(address))
        raise PermissionError(PRIVATE_ADDRESS_ERROR)
