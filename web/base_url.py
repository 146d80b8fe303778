"""Where people reach this server."""

from django.conf import settings
from django.http import HttpRequest

DEFAULT_PORT = 8000


def remember_address(url: str) -> None:
    (settings.HOME / "address").write_text(url)


def request_base_url(request: HttpRequest) -> str:
    return str(settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/"))


def base_url() -> str:
    """For links made outside a request."""
    remembered = settings.HOME / "address"
    local = remembered.read_text() if remembered.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"
    return str(settings.PUBLIC_URL or local)
