"""The FIVEWIRE_OIDC_* variables: which OpenID Connect provider may vouch for people."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from channels_core.environment import read_flag

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str
    required: bool


def read_provider() -> Provider | None:
    given = {
        name.removeprefix("FIVEWIRE_OIDC_"): value.strip()
        for name, value in os.environ.items()
        if name.startswith("FIVEWIRE_OIDC_") and value.strip()
    }
    required = read_flag("FIVEWIRE_OIDC_REQUIRED", default=False)
    if not required and given.keys() <= {"REQUIRED"}:
        return None
    for needed in ("ISSUER", "CLIENT_ID"):
        if needed not in given:
            raise ImproperlyConfigured(f"single sign-on also needs FIVEWIRE_OIDC_{needed}")
    issuer = given["ISSUER"]
    if not is_safe_address(issuer):
        raise ImproperlyConfigured("FIVEWIRE_OIDC_ISSUER must be an https:// address")
    if "/.well-known/" in issuer:
        raise ImproperlyConfigured("FIVEWIRE_OIDC_ISSUER must end before /.well-known/")
    name = given.get("NAME") or urlsplit(issuer).netloc
    return Provider(issuer, given["CLIENT_ID"], given.get("CLIENT_SECRET", ""), name, required)


def is_safe_address(url: str) -> bool:
    """Without TLS, anyone on the way could respond in the provider's name."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    on_this_machine = parts.scheme == "http" and parts.hostname in _LOOPBACK
    return on_this_machine or (parts.scheme == "https" and bool(parts.hostname))
