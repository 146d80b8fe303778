"""Whose token a command uses.

A command never becomes a human by accident: the stored login is used only by a command that is
for humans or has --login, only where FIVEWIRE_TOKEN is unset, and only for the server it is from.
"""

import json
import os
from enum import Enum, auto
from pathlib import Path

from fivewire.errors import Misconfigured
from fivewire.files import write_atomically
from fivewire.settings import find_address, find_token, token_type


class Caller(Enum):
    MEMBER = auto()  # acts as whoever FIVEWIRE_TOKEN names
    HUMAN = auto()
    READER = auto()  # either, since it changes nothing


def login_file() -> Path:
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(config) / "fivewire" / "login.json"


def find_credentials(caller: Caller, url: str | None, token: str | None) -> tuple[str | None, str]:
    if token is None and (os.environ.get("FIVEWIRE_TOKEN") or caller is Caller.MEMBER):
        if not os.environ.get("FIVEWIRE_TOKEN") and login_file().exists():
            raise Misconfigured(
                "FIVEWIRE_TOKEN is not set. A human adds --login, where a command has it."
            )
        token = find_token()
    if token is None:
        return _stored_login(url or os.environ.get("FIVEWIRE_URL"))
    if caller is Caller.HUMAN and (kind := token_type(token.strip())) != "human":
        raise Misconfigured(
            f"Only a human may do this, and the token in use is of type {kind}. A human runs it "
            "in a shell without FIVEWIRE_TOKEN, after `fivewire login`."
        )
    return url, token


def store_login(url: str, token: str) -> None:
    path = login_file()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, json.dumps({"url": url, "token": token}).encode())
    except OSError as error:
        raise Misconfigured(f"Cannot write {path}: {error.strerror}.") from None


def _stored_login(wanted: str | None) -> tuple[str, str]:
    try:
        stored = json.loads(login_file().read_bytes())
        url, token = str(stored["url"]), str(stored["token"])
    except FileNotFoundError:
        raise Misconfigured(
            "Nobody is logged in. A human runs `fivewire login`; an agent sets FIVEWIRE_TOKEN."
        ) from None
    except (OSError, ValueError, KeyError, TypeError):
        raise Misconfigured(f"{login_file()} cannot be read. Run `fivewire login`.") from None
    if wanted and find_address(wanted).url != url:
        raise Misconfigured(f"You are logged in at {url}, not {wanted}. Run `fivewire login`.")
    return url, token
