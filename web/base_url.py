"""Where people reach this server, for links made outside a request."""

from django.conf import settings

DEFAULT_PORT = 8000


def remember_address(url: str) -> None:
    (settings.HOME / "address").write_text(url)


def base_url() -> str:
    remembered = settings.HOME / "address"
    local = remembered.read_text() if remembered.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"
    return str(settings.PUBLIC_URL or local)
