"""Runs in the server's environment, and carries out the tests' commands, one line each."""

import json
import os
import sys

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.client.relay import Relay  # noqa: E402
from tests.support.server import Server  # noqa: E402

with Server(sys.argv[1]) as server:
    relay = Relay(server.start().url)
    for line in sys.stdin:
        command, changes = json.loads(line)
        if command == "stop":
            relay.stop()
        else:
            relay.start()
        tokens = server.new_team(**changes).tokens if command == "team" else None
        print(json.dumps([relay.url, tokens]), flush=True)
