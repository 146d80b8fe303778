"""Reading settings from environment variables, with errors that name the variable."""

import os
from ipaddress import IPv4Network, IPv6Network, ip_network

from django.core.exceptions import ImproperlyConfigured


def read_flag(variable: str, *, default: bool) -> bool:
    return read_choice(variable, "on", "off", default="on" if default else "off") == "on"


def read_choice(variable: str, *options: str, default: str) -> str:
    value = os.environ.get(variable, "").lower() or default
    if value not in options:
        valid = " or ".join(map(repr, options))
        raise ImproperlyConfigured(f"{variable} must be {valid}, not {value!r}")
    return value


def read_number(variable: str, *, least: int) -> int | None:
    value = os.environ.get(variable, "")
    if value and not (value.isdecimal() and int(value) >= least):
        raise ImproperlyConfigured(f"{variable} must be a number from {least} up, not {value!r}")
    return int(value) if value else None


def read_networks(variable: str) -> list[IPv4Network | IPv6Network]:
    try:
        found = [*map(ip_network, os.environ.get(variable, "").replace(",", " ").split())]
    except ValueError as error:
        raise ImproperlyConfigured(
            f"{variable} lists addresses or networks, such as 10.0.0.0/24: {error}"
        ) from None
    if any(network.prefixlen == 0 for network in found):
        raise ImproperlyConfigured(f"{variable} cannot be everyone: list the proxies' addresses")
    return found


def read_secret(variable: str) -> str:
    value = os.environ.get(variable, "")
    if value and len(value) < 32:
        raise ImproperlyConfigured(f"{variable} must be at least 32 characters long")
    return value
