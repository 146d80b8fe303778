import time
from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypedDict

from fivewire.base import new_idempotency_key
from fivewire.cli.command import Invocation, command, print_error, read_body
from fivewire.cli.credentials import Caller
from fivewire.cli.terminal import MessageJson, colorize, one_line, quote_body
from fivewire.errors import FivewireError, Unreachable
from fivewire.models import from_json

_POLL_SECONDS = 0.3
_PAGE_SIZE = 1000
_SAME_MESSAGE = itemgetter("sender", "at", "kind", "status", "body")


class Note(TypedDict):
    text: str
    wordings: list[str]
    authors: list[str]
    sources: list[int]


class Run(NamedTuple):
    id: int
    status: str
    reason: str
    turns: int
    max_turns: int
    failed_turns: int
    failure_rate: float
    notes: list[Note]


class Unfinished(FivewireError):
    """The run is over, but its agents did not say that they were done."""


@command
def run(run: Invocation) -> None:
    """Give hosted agents a goal, and show their messages. Exits with 0 only if the run ended."""
    add = run.add_argument
    add("goal", nargs="?", help="or - to read it from standard input")
    add("-p", "--pattern", choices=["roundtable", "handoff", "supervised"], default="roundtable")
    add("-a", "--agents", default="2", metavar="N|NAME,NAME", help="2 new ones if left out")
    add("-m", "--model", action="append", default=[], help="once, or once for each agent")
    add("--max-turns", type=int, metavar="N")
    add("--role", action="append", default=[], help="once for each agent")
    add("--constraints", default="", metavar="TEXT", help="real-world limits on the result")
    add("--tools", action="append", default=[], metavar="SERVER", help="an MCP server to offer")
    add("--seed", type=int)
    add("--detach", action="store_true", help="print the id and leave the run going")
    add("--follow", type=int, metavar="ID", help="show a run that was started before")
    options = run.parse()
    if (options.goal is None) == (options.follow is None):
        run.error("Give a goal, or --follow ID")
    run.connect(Caller.HUMAN, options)
    run_id = options.follow
    if run_id is None:
        run_id = run.client.call("POST", "/runs", _run_request(options), repeatable=True)["id"]
    if options.detach:
        run.show({"id": run_id}, str(run_id))
        return
    try:
        state = _follow(run, run_id)
    except KeyboardInterrupt:
        print_error(f"Run {run_id} goes on. To see it again: fivewire run --follow {run_id}")
        raise
    if not run.json:
        run.show(None, *_format_outcome(from_json(Run, state)))
    elif state["status"] == "ended":
        run.show(state)
    if state["status"] != "ended":
        raise Unfinished(f"Run {run_id} did not end: its status is {state['status']}.", state)


def _run_request(options: Namespace) -> dict[str, object]:
    agents, models = options.agents.strip(), options.model
    return {
        "goal": read_body(options.goal),
        "pattern": options.pattern,
        "agents": int(agents) if agents.isdecimal() else [n.strip() for n in agents.split(",")],
        **({"model": models[0]} if len(models) == 1 else {"models": models}),
        "max_turns": options.max_turns,
        "roles": options.role,
        "constraints": options.constraints,
        "tools": options.tools,
        "seed": options.seed,
        "key": new_idempotency_key(),  # so that a retry cannot start a second run
    }


def _follow(run: Invocation, run_id: int) -> dict[str, object]:
    """Show the messages until the run is over. With --json, one message a line."""
    after, reason, failed = 0, "", 0
    while True:
        query = {"after": after, "limit": _PAGE_SIZE, "refused": True}
        try:
            state = run.client.call("GET", f"/runs/{run_id}", query=query)
        except Unreachable as error:
            print_error(f"{error} Still trying.")
            continue
        messages = state.pop("messages")
        run.show_messages(messages if run.json else _merge_copies(messages))
        after = messages[-1]["seq"] if messages else after
        if len(messages) == _PAGE_SIZE:
            continue
        if state["status"] not in ("running", "paused"):
            return state
        if state["failed_turns"] > failed:
            print_error(_format_progress(from_json(Run, state)))
        if state["reason"] not in ("", reason):
            print_error(state["reason"])
        reason, failed = state["reason"], state["failed_turns"]
        time.sleep(_POLL_SECONDS)


def _merge_copies(messages: list[MessageJson]) -> Iterator[MessageJson]:
    """A message to several is in the log once for each."""
    for _, same in groupby(messages, _SAME_MESSAGE):
        copies = list(same)
        yield copies[-1] | {"recipient": ", ".join(copy["recipient"] for copy in copies)}


def _format_progress(state: Run) -> str:
    return (
        f"{state.turns} of at most {state.max_turns} turns, "
        f"{state.failed_turns} failed ({state.failure_rate:.0%})"
    )


def _format_outcome(state: Run) -> Iterator[str]:
    yield ""
    yield colorize(f"Run {state.id}: {one_line(state.status)}", "1")
    yield one_line(state.reason)
    yield _format_progress(state)
    yield colorize("Notes" if state.notes else "No notes were saved.", "1")
    for number, note in enumerate(state.notes, 1):
        sources = ", ".join(f"#{seq}" for seq in note["sources"])
        yield one_line(f"{number}. by {', '.join(note['authors'])}, from {sources}")
        for text in (note["text"], *note["wordings"]):
            yield from quote_body(text)
