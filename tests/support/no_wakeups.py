"""manage.py with every wake-up lost, so that readers rely on the one-second poll alone."""

import os
import sys

import django


def without_wakeups(server):
    """For a server that has not started."""
    server.program = [sys.executable, "-P", __file__]
    return server


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    django.setup()

    from channels_core.wakeups import Hub
    from console.cli import main

    assert Hub.notify, "a renamed method would leave wake-ups on"
    Hub.notify = lambda *arguments: None
    main()
