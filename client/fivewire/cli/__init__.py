"""The `fivewire` command. It imports only the command asked for: hooks run on every tool call."""

import os
import sys

from fivewire.variables import VARIABLES

# Each command's "module:function" and summary. The function takes the arguments after the
# command's name and returns the exit status.
COMMANDS = {
    "send": ("fivewire.cli.mail:send", "send a message"),
    "inbox": ("fivewire.cli.mail:inbox", "read your inbox"),
    "ack": ("fivewire.cli.mail:ack", "acknowledge messages"),
    "alert": ("fivewire.cli.alert:alert", "upload a report from a CI step"),
    "status": ("fivewire.cli.status:status", "show who you are, and the team's state"),
    "tail": ("fivewire.cli.tail:tail", "watch one agent's channels"),
    "correct": ("fivewire.cli.steering:correct", "correct an agent, sideways"),
    "pause": ("fivewire.cli.steering:pause", "pause an agent, a subtree or the team"),
    "resume": ("fivewire.cli.steering:resume", "lift a pause"),
    "lease": ("fivewire.cli.sharing:lease", "list, take or release leases"),
    "work": ("fivewire.cli.sharing:work", "list, open, hand off, accept or finish work"),
    "usage": ("fivewire.cli.spending:usage", "show or report what was spent"),
    "approvals": ("fivewire.cli.approving:approvals", "list the tool calls that wait for a human"),
    "approve": ("fivewire.cli.approving:approve", "let one such call through, once"),
    "decline": ("fivewire.cli.approving:decline", "refuse one"),
    "run": ("fivewire.cli.run:run", "give hosted agents a goal and watch them work"),
    "pilot": ("fivewire.cli.pilot:pilot", "judge a pilot, with the verdict as exit status"),
    "connect": ("fivewire.cli.connect:connect", "make a coding CLI one of the team's agents"),
    "hook": ("fivewire.cli.hook:hook", "answer a coding CLI's hook event"),
    "bridge": ("fivewire.cli.connect:bridge", "serve the MCP tools on standard input and output"),
    "login": ("fivewire.cli.login:login", "store a human's token"),
    "logout": ("fivewire.cli.login:logout", "forget the stored token"),
}


def main() -> int:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name not in COMMANDS:
        from fivewire.cli.usage import without_command

        return without_command(name)
    if name == "hook":
        import gc

        gc.disable()  # it is over in moments
    module, function = COMMANDS[name][0].split(":")
    return int(getattr(__import__(module, fromlist=[function]), function)(arguments))


def unknown_variable() -> str | None:
    """What is wrong with the FIVEWIRE_* variables, if anything is."""
    for name in os.environ:
        if name.startswith("FIVEWIRE_") and name not in VARIABLES:
            from fivewire.cli.usage import nearest

            return f"Unknown setting {name}; the nearest valid one is {nearest(name, VARIABLES)}."
    return None
