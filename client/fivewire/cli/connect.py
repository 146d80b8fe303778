import os
import sys
from argparse import ArgumentParser, Namespace
from getpass import getpass
from pathlib import Path

from fivewire.cli.command import Invocation, command, read_text
from fivewire.cli.terminal import one_line
from fivewire.client import Agent
from fivewire.connect.bridge import Bridge
from fivewire.connect.clis import CLIS
from fivewire.connect.project import Project


@command
def connect(run: Invocation) -> None:
    """Make a coding CLI, when run in this project, the agent whose token you give.

    The token comes from FIVEWIRE_TOKEN or --token-file, or is asked for.
    """
    run.add_argument("cli", choices=CLIS)
    run.add_argument("--project", type=Path, default=".", metavar="FOLDER", help="instead of here")
    run.add_argument("--undo", action="store_true", help="take it all out again")
    options = run.parse()
    cli = CLIS[options.cli]
    project = Project(options.project, options.cli, Path(sys.argv[0]).absolute())
    if options.undo:
        changed = project.undo()
        done = f"Took Fivewire out of {' and '.join(changed)}, and deleted the stored token."
        run.show({"changed": changed}, done if changed else f"{cli.title} is not connected here.")
        return
    token = _given_token(options)
    with Agent(options.url, token, timeout=10, retry_for=0) as agent:
        me, url = agent.briefing(), agent.address.url
    changed = project.connect(url, (token or os.environ["FIVEWIRE_TOKEN"]).strip())
    facts = {"name": me.name, "team": me.team, "url": url, "changed": changed}
    run.show(
        facts | {"connection": str(project.connection), "next": cli.next_step},
        one_line(f"{cli.title} in {project.folder} is now {me.name} of {me.team}."),
        f"  Changed: {', '.join(changed)}. The new entries name paths on this machine, so leave "
        "them out of commits."
        if changed
        else "  The configuration was already right.",
        one_line(f"  The token is in {project.connection}, readable only by you."),
        "  Fivewire's own tools run without asking. Other tools ask as before.",
        f"  To undo: fivewire connect {options.cli} --undo",
        f"Next: {cli.next_step}",
    )


def _given_token(options: Namespace) -> str | None:
    if options.token_file:
        return read_text(options.token_file)
    asks = sys.stdin.isatty() and not os.environ.get("FIVEWIRE_TOKEN")
    return getpass("The agent's token: ") if asks else None


def bridge(arguments: list[str]) -> int:
    about = "Serve the team's MCP tools on standard input and output."
    parser = ArgumentParser("fivewire bridge", description=about, allow_abbrev=False)
    parser.add_argument("--connection", metavar="FILE", help="instead of FIVEWIRE_URL and _TOKEN")
    parser.add_argument("--json", action="store_true", help="it always speaks JSON")
    Bridge(parser.parse_args(arguments).connection).serve()
    return 0
