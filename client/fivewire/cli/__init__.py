"""The `fivewire` command. It imports only the command asked for: hooks run on every tool call."""

import os
import sys

from fivewire.variables import VARIABLES

# Each command's "module:function" and summary. The function takes the arguments after the
# command's name and returns the exit status.
COMMANDS = {
    "send": ("fivewire.cli.messages:send", "send a message"),
    "inbox": ("fivewire.cli.messages:inbox", "read your inbox"),
    "ack": ("fivewire.cli.messages:ack", "acknowledge messages"),
    "alert": ("fivewire.cli.messages:alert", "upload a report from a CI step"),
    "status": ("fivewire.cli.status:status", "show who you are, and the team's state"),
    "tail": ("fivewire.cli.messages:tail", "watch one agent's channels"),
    "correct": ("fivewire.cli.control:correct", "correct an agent, sideways"),
    "pause": ("fivewire.cli.control:pause", "pause an agent, a subtree or the team"),
    "resume": ("fivewire.cli.control:resume", "lift a pause"),
    "lease": ("fivewire.cli.leases:lease", "list, take or release leases"),
    "work": ("fivewire.cli.leases:work", "list, open, hand off, accept or finish work"),
    "usage": ("fivewire.cli.status:usage", "show or report what was spent"),
    "approvals": ("fivewire.cli.control:approvals", "list the tool calls that wait for a human"),
    "approve": ("fivewire.cli.control:approve", "let one such call through, once"),
    "decline": ("fivewire.cli.control:decline", "refuse one"),
    "run": ("fivewire.cli.run:run", "give hosted agents a goal and watch them work"),
    "pilot": ("fivewire.cli.pilot:pilot", "judge a pilot, with the verdict as exit status"),
    "connect": ("fivewire.cli.connect:connect", "make a coding CLI one of the team's agents"),
    "hook": ("fivewire.cli.hook:hook", "handle a coding CLI's hook event"),
    "bridge": ("fivewire.cli.connect:bridge", "serve the MCP tools on standard input and output"),
    "login": ("fivewire.cli.login:login", "store a human's token"),
    "logout": ("fivewire.cli.login:logout", "forget the stored token"),
}


def main() -> int:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name not in COMMANDS:
        return _print_help(name)
    if name == "hook":
        import gc

        gc.disable()  # it is over in moments
    module, function = COMMANDS[name][0].split(":")
    return int(getattr(__import__(module, fromlist=[function]), function)(arguments))


def check_variables() -> None:
    """Raise `Misconfigured` for a FIVEWIRE_* variable that nothing reads."""
    for name in os.environ:
        if name.startswith("FIVEWIRE_") and name not in VARIABLES:
            from fivewire.errors import Misconfigured

            valid = _nearest(name, VARIABLES)
            raise Misconfigured(f"Unknown setting {name}; the nearest valid one is {valid}.")


def _print_help(word: str) -> int:
    """For `--help`, `--version` and a mistyped command."""
    if word in ("-h", "--help", "help"):
        print("usage: fivewire COMMAND [--help]\n")
        for name, (_, summary) in COMMANDS.items():
            print(f"  {name:<11}{summary}")
        print("\nAgents and systems set FIVEWIRE_URL and FIVEWIRE_TOKEN. Humans log in.")
        return 0
    if word == "--version":
        from importlib.metadata import distributions

        # The server's package holds the client too.
        found = [*distributions(name="fivewire-client"), *distributions(name="fivewire")]
        print(found[0].version)
        return 0
    if word.startswith("-"):
        problem = "The command comes first, then its options. `fivewire --help` lists them."
    else:
        problem = (
            f"There is no command {word!r}; the nearest is {_nearest(word, list(COMMANDS))!r}."
        )
    print(f"fivewire: {problem}", file=sys.stderr)
    return 2


def _nearest(word: str, valid: list[str]) -> str:
    from difflib import get_close_matches

    return get_close_matches(word[:80], valid, n=1, cutoff=0)[0]
