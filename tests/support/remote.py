"""Calls functions in a process that shares a server's settings and database.

One process serves all of a server's calls, since starting Django for each would be most of a test.
"""

import json
import subprocess
import sys
import threading
import traceback
from pkgutil import resolve_name

from django.db import connection

from accounts.services.links import issue_link
from channels_core.database import migrate_if_needed
from channels_core.log.transaction import open_log
from channels_core.team_changes import apply_team
from channels_core.teams.roster import find_team, server_actor
from channels_core.teams.team_file import read_team
from channels_core.tokens import issue_token


class Remote:
    """`site` is a `Server` or a `Cluster`. The process starts at the first call."""

    def __init__(self, site):
        self._site, self._process, self._lock = site, None, threading.Lock()

    def call(self, function, *arguments):
        """`function` is a module's, and takes and returns what JSON can hold."""
        with self._lock:
            self._process = self._process or subprocess.Popen(
                self._site.command(
                    "shell", "--no-imports", "-c", f"import {__name__} as r; r.serve()"
                ),
                env=self._site.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            request = [f"{function.__module__}:{function.__name__}", arguments]
            print(json.dumps(request), file=self._process.stdin, flush=True)
            line = self._process.stdout.readline()
        assert line, "the remote process ended; see its standard error"
        result, error = json.loads(line)
        assert not error, error
        return result

    def close(self):
        if self._process:
            self._process.kill()
            self._process.communicate()


def serve():
    migrate_if_needed()
    for line in sys.stdin:
        name, arguments = json.loads(line)
        try:
            response = [resolve_name(name)(*arguments), None]
        except Exception:
            response = [None, traceback.format_exc()]
        connection.close()  # the test may restart the database before its next call
        print(json.dumps(response), flush=True)


def create_team(data):
    """Returns a token for each member."""
    spec = read_team(json.dumps(data))
    team, _ = apply_team(spec)
    with open_log(team.pk) as log:
        return {name: issue_token(log, server_actor(team.pk), name) for name in spec.members}


def issue_login_link(team, member):
    with open_log(find_team(team).pk) as log:
        return issue_link(log, server_actor(log.team_id), member)


def execute_sql(statement):
    connection.cursor().execute(statement)
