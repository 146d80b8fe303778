"""The one team that most tests use."""

import itertools

from channels_core.log.transaction import open_log
from channels_core.messages import inbox, receipts
from channels_core.messages.dispatch import send_messages
from channels_core.schemas import Read, Send
from channels_core.team_changes import apply_team
from channels_core.teams.roster import Actor, current_roster
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse

_numbers = itertools.count()

MEMBERS = {
    "owner": {"type": "human", "role": "admin"},
    "operator": {"type": "human"},
    "viewer": {"type": "human", "role": "viewer"},
    "lead": {"type": "agent", "supervisor": "owner"},
    "backend": {"type": "agent", "supervisor": "lead"},
    "frontend": {"type": "agent", "supervisor": "lead"},
    "tester": {"type": "agent", "supervisor": "backend"},
    "ci": {"type": "system"},
}


def team_data(team="shop", **changes):
    return {"team": team, "members": MEMBERS, "limits": {"messages_per_minute": 10**9}} | changes


class LocalTeam:
    """A team in the test database, driven through the service functions."""

    def __init__(self, team="shop", **changes):
        self.name = team
        self.apply(**changes)

    @classmethod
    def unique(cls, **changes):
        """For property tests, whose examples share one database."""
        return cls(f"team{next(_numbers)}", **changes)

    def apply(self, **changes):
        self.team, what = apply_team(parse(TeamSpec, team_data(self.name, **changes)))
        return what

    @property
    def roster(self):
        return current_roster(self.team.pk)

    def actor(self, name):
        return Actor(self.team.pk, name)

    def do(self, name, service, *arguments, **options):
        """Call `service(log, actor, ...)` in a transaction of its own."""
        with open_log(self.team.pk) as log:
            return service(log, self.actor(name), *arguments, **options)

    def send(self, name, to, kind, body="text", **fields):
        send = parse(Send, {"to": to, "kind": kind, "body": body, **fields})
        return self.do(name, send_messages, [send])[0]

    def inbox(self, name, **read):
        return self.do(name, inbox.take_messages, Read(**read))

    def ack(self, name, *seqs):
        return self.do(name, receipts.acknowledge, seqs)
