"""The server's settings as its operator gives them, and the data folder."""

import os
import secrets
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
from dj_database_url import DBConfig
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from channels_core.environment import read_secret
from channels_core.text import closest_match
from fivewire.variables import VARIABLES

_SQLITE_OPTIONS = {
    # A deferred transaction that starts to write after another fails at once, timeout or not.
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-16000;"
    "PRAGMA secure_delete=ON",  # or a redacted body would stay in the file's free space
}


@dataclass(frozen=True)
class Environment:
    home: Path
    database: DBConfig
    redis_url: str
    public_url: str
    allowed_hosts: list[str]


def read_environment() -> Environment:
    _refuse_unknown_variables()
    _refuse_shadowed_agents()
    home = Path(os.environ.get("FIVEWIRE_HOME") or "~/.fivewire").expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"cannot use {home} as the data folder: {error}") from None
    public_url = _url("FIVEWIRE_PUBLIC_URL", "http", "https").rstrip("/")
    if urlsplit(public_url).path:
        raise ImproperlyConfigured("FIVEWIRE_PUBLIC_URL cannot have a path")
    hosts = os.environ.get("FIVEWIRE_ALLOWED_HOSTS", "").replace(",", " ").split()
    if public_host := urlsplit(public_url).hostname:
        hosts.append(f"[{public_host}]" if ":" in public_host else public_host)
    return Environment(
        home=home,
        database=_database(home),
        redis_url=_url("REDIS_URL", "redis", "rediss"),
        public_url=public_url,
        allowed_hosts=["localhost", "127.0.0.1", "[::1]", *hosts],
    )


def secret_key(home: Path) -> str:
    if given := read_secret("FIVEWIRE_SECRET_KEY"):
        return given
    path = home / "secret-key"
    with FileLock(home / "setup.lock"):
        path.touch(0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def _refuse_unknown_variables() -> None:
    for name in os.environ:
        if name.startswith("FIVEWIRE_") and name not in VARIABLES:
            hint = closest_match(name, [variable.lower() for variable in VARIABLES]).upper()
            raise ImproperlyConfigured(f"unknown setting {name}; the nearest valid one is {hint}")


def _refuse_shadowed_agents() -> None:
    spec = find_spec("agents")
    if spec is None or spec.origin is None:
        return
    folder = Path(spec.origin).parent
    # Installed into the same folder, the SDK's `models` package hides our module of that name.
    if not (folder / "urls.py").exists() or (folder / "models").is_dir():
        raise ImproperlyConfigured(
            f"the package `agents` in {folder} is not Fivewire's. The OpenAI Agents SDK "
            "(openai-agents) has the same import name: install the server in an environment of "
            "its own, and only fivewire-client beside that SDK"
        )


def _url(variable: str, *schemes: str) -> str:
    url = os.environ.get(variable, "")
    if url and not url.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ImproperlyConfigured(f"{variable} must start with {':// or '.join(schemes)}://")
    return url


def _database(home: Path) -> DBConfig:
    url = _url("DATABASE_URL", "postgres", "postgresql", "sqlite")
    database = dj_database_url.parse(url) if url else DBConfig()
    if url.startswith("postgres"):
        database["OPTIONS"] = {"connect_timeout": 5, **database.get("OPTIONS", {})}
        return database
    path = Path(database.get("NAME") or home / "fivewire.sqlite3")
    if path.name == ":memory:":
        raise ImproperlyConfigured("DATABASE_URL must name a file: memory would lose every message")
    if not path.exists():
        path.touch(0o600)  # SQLite gives its journal the same permissions
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": _SQLITE_OPTIONS}
