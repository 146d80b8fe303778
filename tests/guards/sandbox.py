"""manage.py with a cap on its memory, and with no way out but to the test's own ports.

python confined.py MEGABYTES PORT,PORT COMMAND...
"""

import resource
import runpy
import sys
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import global_settings

ROOT = Path(__file__).parents[2]
ESCAPE = "The server tried to reach"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_MODEL_SETTINGS = ("GEMINI_", "GOOGLE_", "OPENAI_", "ANTHROPIC_", "FIVEWIRE_MODELS")


def sandboxed(server, *urls, megabytes=1024, model=None):
    """For a server that has not started. It gets no model key but the stand-in's."""
    for name in [name for name in server.environment if name.startswith(_MODEL_SETTINGS)]:
        del server.environment[name]
    if model:
        server.environment |= model.environment
    urls = [server.url, server.environment.get("REDIS_URL", ""), *urls, model and model.url]
    ports = ",".join(str(urlsplit(url).port) for url in urls if url)
    server.program = [sys.executable, __file__, str(megabytes), ports]
    return server


def logged_errors(server, start=0):
    """What the server's output has to say of crashes and of attempts to get out."""
    output = server.log.read_text()[start:]
    starts = [output.find(sign) for sign in ("Traceback", "MemoryError", ESCAPE) if sign in output]
    return output[max(0, min(starts) - 300) :][:8000] if starts else ""


def _main(megabytes, ports, *command):
    def check(event, arguments):
        if event == "socket.getaddrinfo" or event == "socket.gethostbyname":
            place = arguments[0]
            allowed = place in _LOOPBACK
        elif event == "socket.connect" or event == "socket.sendto":
            place = arguments[1]
            allowed = place[0] in _LOOPBACK and str(place[1]) in ports.split(",")
        else:
            return
        if not allowed:
            print(ESCAPE, place, file=sys.stderr, flush=True)
            raise PermissionError(f"{ESCAPE} {place}")

    # The guards set and try many passwords, and test nothing about their hashes.
    global_settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    resource.setrlimit(resource.RLIMIT_DATA, (int(megabytes) << 20,) * 2)
    sys.addaudithook(check)
    sys.argv, sys.path[0] = [str(ROOT / "manage.py"), *command], str(ROOT)
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _main(*sys.argv[1:])
