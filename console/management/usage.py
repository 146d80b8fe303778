"""What `fivewire-server` says without a command. Django would list all of its own as well."""

COMMANDS = {
    "serve": "serve the console and the API",
    "team": "apply or print a team's file",
    "token": "print a new token for a member",
    "loginlink": "print a one-time sign-in link for a human",
    "backup": "write every team to one file",
    "restore": "load a backup into an empty database",
    "verify": "check a team's hash chain",
    "export": "print a team's log",
    "verifyexport": "check an exported log",
    "importlog": "import a transcript as a read-only team",
    "routealert": "show how an alert would be routed",
    "screen": "screen a file of texts for hidden orders",
    "screener": "screen new messages, apart from a server",
    "pilot": "start, stop or judge a pilot",
    "study": "estimate, start or judge a study",
    "judge": "find what a team's agents pass on",
}


def usage(program: str) -> str:
    return "\n".join(
        [
            f"usage: {program} COMMAND [--help]\n",
            *(f"  {name:<14}{summary}" for name, summary in COMMANDS.items()),
            "\nThe data is in FIVEWIRE_HOME (~/.fivewire), or the database at DATABASE_URL.",
        ]
    )
