"""`--help`, `--version` and a mistyped command."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches

from fivewire.cli import COMMANDS


def nearest(word: str, valid: Iterable[str]) -> str:
    return get_close_matches(word[:80], list(valid), n=1, cutoff=0)[0]


def _version() -> str:
    from importlib.metadata import distributions

    # The server's package holds the client too.
    found = [*distributions(name="fivewire-client"), *distributions(name="fivewire")]
    return found[0].version


def print_help(word: str) -> int:
    if word in ("-h", "--help", "help"):
        print("usage: fivewire COMMAND [--help]\n")
        for name, (_, summary) in COMMANDS.items():
            print(f"  {name:<11}{summary}")
        print("\nAgents and systems set FIVEWIRE_URL and FIVEWIRE_TOKEN. Humans log in.")
        return 0
    if word == "--version":
        print(_version())
        return 0
    if word.startswith("-"):
        problem = "The command comes first, then its options. `fivewire --help` lists them."
    else:
        problem = f"There is no command {word!r}; the nearest is {nearest(word, COMMANDS)!r}."
    print(f"fivewire: {problem}", file=sys.stderr)
    return 2
