"""The ASGI application. The busiest routes skip Django's request cycle, which costs ten sends."""

import os
from functools import partial
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
_django = get_asgi_application()

from alerts import fast_path as alerts_fast_path  # noqa: E402
from channels_core.text import clean  # noqa: E402
from console.api import fast_path as agents_fast_path  # noqa: E402
from console.mcp import endpoint  # noqa: E402
from console.sockets.routes import sockets  # noqa: E402
from ops.background import start_background  # noqa: E402
from ops.monitoring import probes  # noqa: E402
from ops.serving.proxies import apply_forwarded_headers  # noqa: E402
from web.api import fast_path  # noqa: E402
from web.asgi import Receive, Scope, SendEvent, host_is_allowed  # noqa: E402


async def application(scope: Scope, receive: Receive, send: SendEvent) -> None:
    start_background()
    apply_forwarded_headers(scope)
    scope["path"] = clean(scope["path"])  # names in it are looked up, and PostgreSQL takes no NUL
    app: Any = _django
    if scope["type"] == "websocket":
        app = sockets
    elif scope["path"] in probes.PATHS:
        app = probes.handle
    elif host_is_allowed(scope):
        if plain := agents_fast_path.find(scope) or alerts_fast_path.find_endpoint(scope):
            app = partial(fast_path.serve_endpoint, plain)
        elif scope.get("path") in endpoint.PATHS:
            app = endpoint.handle
    await app(scope, receive, send)
