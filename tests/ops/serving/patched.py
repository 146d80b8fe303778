"""manage.py, after some of this module's functions have patched the process.

python patched.py PATCH,PATCH COMMAND...
"""

import asyncio
import json
import os
import signal
import sys
import time
from pathlib import Path

CHUNK, CHUNKS = "x" * 2**20, 200
_progress = {}


def with_patches(server, *patches):
    """For a server that has not started. They apply to `serve` only."""
    server.program = [sys.executable, __file__, ",".join(patch.__name__ for patch in patches)]
    return server


def short_grace():
    from ops.serving import shutdown

    shutdown.GRACE_SECONDS = 1


def early_forced_exit():
    from ops.serving import shutdown

    shutdown.GRACE_SECONDS, shutdown.FORCED_EXIT_SECONDS = 1, 3


def short_body_timeout():
    from ops.serving.daphne import limits

    limits._BODY_TIMEOUT_SECONDS = 1


def suspend_before_closing_the_port():
    from ops.serving import shutdown

    shutdown.start_exit_timer = lambda: os.kill(os.getpid(), signal.SIGSTOP)


def endless_job():
    from channels_core.jobs import queue
    from channels_core.registry import registry

    def endless():
        print("endless began", flush=True)
        time.sleep(3600)

    registry().jobs["endless"] = queue.JobHandler(endless, lease=3_600_000, pool=queue.LONG)


def extra_routes():
    from django.conf import settings

    settings.ASGI_APPLICATION = "__main__.application"


async def application(scope, receive, send):
    """The real one, with routes that misbehave on demand."""
    from console import asgi

    path = scope["path"]
    if path == "/api/test/hold":  # reads its body, and waits for the client to leave
        while (await receive())["more_body"]:
            pass
        _progress[path] = _progress.get(path, 0) + 1
        await receive()
    elif not path.startswith("/test/"):
        await asgi.application(scope, receive, send)
    elif scope["type"] == "websocket":
        await send({"type": "websocket.accept"})
        if path == "/test/late":
            await send({"type": "websocket.close"})
        await _flood(path, send, {"type": "websocket.send", "text": CHUNK})
    else:
        await send({"type": "http.response.start", "status": 200})
        body = {"type": "http.response.body", "body": CHUNK.encode(), "more_body": True}
        if path == "/test/failure":
            await send(body)
            raise RuntimeError
        if path == "/test/progress":
            await send({"type": "http.response.body", "body": json.dumps(_progress).encode()})
        else:
            await _flood(path, send, body)


async def _flood(path, send, message):
    for count in range(1, CHUNKS + 1):
        await send(message)
        _progress[path] = count
        await asyncio.sleep(0)


if __name__ == "__main__":
    sys.path[0], patches = str(Path(__file__).parents[3]), sys.argv.pop(1)
    if sys.argv[1] == "serve":
        import django

        os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
        django.setup()
        for name in patches.split(","):
            globals()[name]()
    from console.cli import main

    main()
