"""Which server to call, and as whom."""

import os
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from fivewire.errors import Misconfigured

DEFAULT_URL = "http://127.0.0.1:8000"


class Address(NamedTuple):
    url: str
    host: str
    port: int
    tls: bool
    authority: str
    path: str


def find_address(url: str | None = None) -> Address:
    url = (url or os.environ.get("FIVEWIRE_URL") or DEFAULT_URL).strip().rstrip("/")
    problem = Misconfigured(
        f"The server's address (FIVEWIRE_URL) should look like {DEFAULT_URL}: http or https, "
        "an ASCII host name, and no password or query."
    )
    try:
        parts = urlsplit(url)
        tls = parts.scheme == "https"
        port = parts.port or (443 if tls else 80)
    except ValueError:
        raise problem from None
    has_extras = "@" in parts.netloc or parts.query or parts.fragment or not parts.netloc.isascii()
    if parts.scheme not in ("http", "https") or not parts.hostname or has_extras:
        raise problem
    path = quote(parts.path.removesuffix("/api/v1"), safe="/%")
    return Address(url, parts.hostname, port, tls, parts.netloc, f"{path}/api/v1")


def token_type(token: str) -> str:
    """'human', 'agent' or 'system', as the token's prefix says."""
    for kind in ("human", "agent", "system"):
        if token.startswith(f"fw_{kind}_") and token.isascii() and token.isprintable():
            return kind
    raise Misconfigured(
        "This is not a Fivewire token: one starts with fw_agent_, fw_human_ or fw_system_ "
        "and is a single line."
    )


def find_token(token: str | None = None, *, agent_only: bool = False) -> str:
    from_environment = token is None
    token = (os.environ.get("FIVEWIRE_TOKEN", "") if token is None else token).strip()
    if not token and from_environment:
        raise Misconfigured(
            "FIVEWIRE_TOKEN is not set. Issue a token in the team's settings, or with "
            "`fivewire-server token TEAM MEMBER`."
        )
    kind = token_type(token)
    if kind == "human" and from_environment:
        raise Misconfigured(
            "FIVEWIRE_TOKEN holds a human's token, which every agent started from this shell "
            "could use to speak as that person. Unset it. Give an agent its own token, and keep "
            "a human's with `fivewire login`."
        )
    if agent_only and kind != "agent":
        raise Misconfigured(f"An agent needs an agent's token, and this one is a {kind}'s.")
    return token
