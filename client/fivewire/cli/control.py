"""The operator's commands: correct, pause, resume and approvals."""

import time
from argparse import Namespace
from collections.abc import Iterator

from fivewire.cli.command import Invocation, WaitTimedOut, command, member_path, read_body
from fivewire.cli.credentials import Caller
from fivewire.cli.terminal import format_state, one_line, quote_body


@command
def correct(run: Invocation) -> None:
    """Send a correction. It is the first thing that the agent reads next."""
    run.add_argument("name")
    run.add_argument("body", help="the text, or - to read it from standard input")
    run.add_argument("--standing", action="store_true", help="keep it in force until withdrawn")
    run.add_argument("--wait", type=float, metavar="SECONDS", help="for the acknowledgement")
    options = run.start(Caller.HUMAN)
    body = read_body(options.body)
    sent = run.client.send(options.name, "correction", body, standing=options.standing)
    copies = {copy.seq: copy.recipient or options.name for copy in sent.group or [sent]}
    for _ in _poll(options.wait):
        states = {s: run.client.call("GET", f"/messages/{s}")["receipt"]["state"] for s in copies}
        if acknowledged := set(states.values()) <= {"acknowledged", "answered"}:
            break
    data = {"corrections": [{"seq": s, "to": copies[s], "state": states[s]} for s in copies]}
    lines = [one_line(f"Correction #{s} to {copies[s]}: {states[s]}.") for s in copies]
    if options.wait and not acknowledged:
        raise WaitTimedOut(f"Not acknowledged after {options.wait:g} s. {' '.join(lines)}", data)
    run.show(data, *lines)


@command
def pause(run: Invocation) -> None:
    """Pause an agent. It shows as "pause requested" until it has reached the gate."""
    run.add_argument("--reason", default="", help="shown to the agent")
    run.add_argument("--wait", type=float, metavar="SECONDS", help="until it has reached the gate")
    options, path, scope = _target(run)
    body = scope | {"reason": options.reason}
    states = run.client.call("POST", f"{path}/pause", body, repeatable=True)["agents"]
    for _ in _poll(options.wait) if options.wait else ():
        members = run.client.call("GET", "/members")["members"]
        states = {one["name"]: one["state"] for one in members if one["name"] in states}
        if set(states.values()) <= {"paused"}:
            break
    running = [name for name, state in states.items() if state != "paused"]
    if options.wait and running:
        detail = f"Pause requested, but not yet at the gate: {', '.join(running)}."
        raise WaitTimedOut(detail, {"agents": states})
    _show_states(run, states)


@command
def resume(run: Invocation) -> None:
    """Lift a pause, whoever set it."""
    _, path, scope = _target(run)
    _show_states(run, run.client.call("POST", f"{path}/resume", scope or None)["agents"])


def _target(run: Invocation) -> tuple[Namespace, str, dict[str, object]]:
    run.add_argument("name", nargs="?")
    run.add_argument("--subtree", action="store_true", help="also every agent below it")
    run.add_argument("--team", action="store_true", help="every agent, instead of a name")
    options = run.start(Caller.HUMAN)
    if bool(options.name) == options.team:
        run.error("Give either an agent's name or --team")
    if options.team:
        return options, "/team", {}
    return options, member_path(options.name), {"subtree": options.subtree}


def _show_states(run: Invocation, states: dict[str, str]) -> None:
    lines = [one_line(f"{name}: {format_state(state)}") for name, state in states.items()]
    run.show({"agents": states}, *lines)


def _poll(seconds: float | None) -> Iterator[None]:
    """Once at least, then again until the time is up."""
    deadline = time.monotonic() + (seconds or 0)
    yield
    while time.monotonic() < deadline:
        time.sleep(0.2)
        yield


@command
def approvals(run: Invocation) -> None:
    """List the tool calls that wait for a human, each in full."""
    run.start(Caller.READER)
    pending = run.client.call("GET", "/approvals")
    lines = []
    for one in pending["approvals"]:
        lines += [one_line(f"#{one['id']}  {one['agent']}  {one['why']}".rstrip())]
        lines += quote_body(one["action"])
    run.show(pending, *lines or ["Nothing waits for approval."])


@command
def approve(run: Invocation) -> None:
    """Let exactly that call through the gate, once."""
    _decide(run, "approve")


@command
def decline(run: Invocation) -> None:
    """Refuse a tool call."""
    _decide(run, "decline")


def _decide(run: Invocation, verb: str) -> None:
    run.add_argument("id", type=int, help="from `fivewire approvals`")
    run.add_argument("--reason", default="", help="shown to the agent")
    options = run.start(Caller.HUMAN)
    data = run.client.call("POST", f"/approvals/{options.id}/{verb}", {"reason": options.reason})
    run.show(data, one_line(f"Request #{data['id']} of {data['agent']}: {data['status']}."))
