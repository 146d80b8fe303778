"""What every adapter does, written once as steps that either client can run.

A message is acknowledged only after a model call that carried it has succeeded. Nothing is added
to the framework's own history, so what was acknowledged is repeated from here on later calls.
"""

import logging
import math
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict, Unpack

from fivewire import control, receiving, sending
from fivewire.adapters import prompt
from fivewire.adapters.prompt import Delivery
from fivewire.asynchronous import AsyncAgent
from fivewire.blocking import Agent
from fivewire.errors import FivewireError, Forbidden, Unauthorized, Unreachable
from fivewire.outage import may_need_approval
from fivewire.paths import named_paths
from fivewire.results import Channel, Decision, Message
from fivewire.steps import Steps, call
from fivewire.wording import STILL_PAUSED, UNAPPROVED, plain

logger = logging.getLogger("fivewire")

_PAUSED_POLL = 0.5  # a resume ends no wait at the inbox, so a paused agent has to look
_PATH_ARGUMENT = re.compile(r"(?:^|_)(?:file|path|file_?name|file_?path)s?$", re.IGNORECASE)
_CORRECTED = "A human's correction has just arrived. Read it, and call again if that still fits."


class Options(TypedDict, total=False):
    url: str
    token: str
    wait: float | None  # seconds to hold through a pause or for an approval; None is no limit
    project: str | os.PathLike[str]  # the folder that leases are relative to
    paths: Callable[[str, Any], Iterable[str]]  # the files that a tool's arguments name
    tool_name: str  # of the sending tool, if the agent has a `send_message` of its own


def paths_by_argument_name(tool: str, arguments: Any) -> list[str]:
    fields = arguments.items() if isinstance(arguments, Mapping) else ()
    values = [value for name, value in fields if _PATH_ARGUMENT.search(name)]
    flat = [one for value in values for one in (value if isinstance(value, list) else [value])]
    return [one for one in flat if one and isinstance(one, str)]


class Teammate:
    def __init__(self, **options: Unpack[Options]) -> None:
        if unknown := sorted(options.keys() - Options.__annotations__.keys()):
            valid = ", ".join(Options.__annotations__)
            raise TypeError(f"There is no option {unknown[0]!r}. The options are {valid}.")
        url, token = options.get("url"), options.get("token")
        self.blocking = Agent(url, token, timeout=10, retry_for=1)
        self.awaiting = AsyncAgent(url, token, timeout=10, retry_for=1)
        self.tool_name = options.get("tool_name", "send_message")
        self._link = self.blocking
        self._wait = math.inf if (wait := options.get("wait")) is None else wait
        self._project = Path(options["project"]).resolve() if "project" in options else None
        self._paths = options.get("paths", paths_by_argument_name)
        self._me: dict[str, Any] | None = None  # the last briefing, while the token is good
        self._denied_tools: set[str] = set()
        self._earlier: list[Message] = []
        self._unacknowledged: set[int] = set()
        self._unreported: dict[str, int] = {}  # tokens by key, so that a repeat counts once

    def before_model(self) -> Steps[Delivery]:
        """While paused this holds the call, unless there is a human to answer."""
        deadline, confirmed = time.monotonic() + self._wait, False
        while True:
            me, new, outage = yield from self._look()
            if new or not me["paused"] or time.monotonic() >= deadline:
                earlier = [one for one in self._earlier if one not in new]
                return prompt.compose(me, earlier, new, outage=outage)
            if not (confirmed or outage):  # the console says "paused" once the gate has denied
                with suppress(Unreachable):
                    confirmed = not (yield from control.gate(self._link, "model call", peek=True))
            yield _PAUSED_POLL

    def after_model(
        self, delivery: Delivery, tokens: int | None, *, succeeded: bool = True
    ) -> Steps[None]:
        """`tokens` is the call's total so far. None or 0 is unknown, and is not reported."""
        if succeeded:
            carried, delivery.messages = delivery.messages, []
            self._unacknowledged.update(message.seq for message in carried)
            kept = {one.seq: one for one in self._earlier + carried}
            self._earlier = prompt.worth_repeating(
                [one for seq, one in kept.items() if seq not in delivery.restated]
            )
        if tokens and tokens > delivery.tokens:
            self._unreported[os.urandom(12).hex()] = tokens - delivery.tokens
            delivery.tokens = tokens
        with suppress(FivewireError):  # the next model call tries again, and says what is wrong
            yield from self._settle()

    def before_tool(self, tool: str, arguments: Any) -> Steps[str | None]:
        """None if the tool may run, and otherwise what to tell the model instead."""
        try:
            paths = self._named_paths(tool, arguments)
            reason = yield from self._ask_gate(tool, arguments, paths)
        except Unreachable as error:
            reason = self._reason_when_alone(tool, paths, error)
        except (Unauthorized, Forbidden) as error:
            self._me, reason = None, error.detail
        except (FivewireError, ValueError) as error:  # such as a path that no file can have
            reason = str(error)
        return None if reason is None else f"Fivewire did not run this call. {plain(reason)}"

    def send(
        self, to: str, kind: str, body: str, reply_to: int | None, cites: int | None
    ) -> Steps[str]:
        try:
            sent = yield from sending.send(
                self._link, to, kind, body, reply_to=reply_to, cites=cites
            )
        except Unreachable as error:
            return f"Error: the message may not have been sent. {plain(error.detail)}"
        except FivewireError as error:
            return f"Error: {plain(error.detail)}"
        outcome = "Held" if sent.held else "Sent"
        return plain(f"{outcome} as message {sent.seq}. {sent.detail or ''}")

    def rest(self) -> Steps[None]:
        """The run is over, so silence does not mean that the agent is lost."""
        with suppress(FivewireError):
            yield from receiving.presence(self._link, "idle")

    def _look(self) -> Steps[tuple[dict[str, Any], list[Message], bool]]:
        try:
            yield from self._settle()
            self._me = me = yield from call(self._link, "GET", "/me")
            channels: list[Channel] | None = ["sideways"] if me["paused"] else None
            inbox = yield from receiving.read(self._link, limit=20, channels=channels)
        except (Unauthorized, Forbidden):
            self._me = None
            raise
        except Unreachable as error:
            if self._me is None:  # it may be paused, for all we know
                raise
            logger.warning("%s", error)
            return self._me, [], True
        return me, prompt.fitting(inbox.messages), False

    def _settle(self) -> Steps[None]:
        if seqs := set(self._unacknowledged):
            yield from receiving.ack(self._link, *seqs)
            self._unacknowledged -= seqs
        for key, tokens in list(self._unreported.items()):
            yield from control.report_usage(self._link, tokens=tokens, key=key)
            self._unreported.pop(key, None)

    def _named_paths(self, tool: str, arguments: Any) -> list[str]:
        here = str(self._project or Path.cwd())
        return [
            path
            for name in self._paths(tool, arguments)
            for path in named_paths("", {"file_path": name}, here, self._project) or ()
        ]

    def _ask_gate(self, tool: str, arguments: Any, paths: list[str]) -> Steps[str | None]:
        deadline, wait = time.monotonic() + self._wait, 0.0
        while True:  # first without waiting, so that a denial is known if the server then goes
            decision = yield from control.gate(
                self._link, tool, arguments, paths=paths, wait=wait, peek=True
            )
            self._note(tool, decision)
            unread = [one for one in decision.messages if one.seq not in self._unacknowledged]
            if decision:
                corrected = any(message.kind == "correction" for message in unread)
                return _CORRECTED if corrected and decision.approval is None else None
            if decision.cause not in control.PASSING:
                return decision.reason
            wait = min(deadline - time.monotonic(), receiving.LONG_POLL)
            if unread or wait <= 0:
                return f"{decision.reason} If that ends and you still need the call, repeat it."
            yield 0.05

    def _note(self, tool: str, decision: Decision) -> None:
        if self._me:
            self._me["paused"] = decision.paused
        if not (decision or decision.paused):
            self._denied_tools.add(tool)

    def _reason_when_alone(self, tool: str, paths: list[str], error: Unreachable) -> str | None:
        if self._me and self._me["paused"]:
            return f"{error.detail} {STILL_PAUSED}"
        if self._me is None or tool in self._denied_tools:
            return f"{error.detail} This call cannot run without its answer."
        if may_need_approval(self._me.get("approval_rules", ()), tool, paths):
            return f"{error.detail} {UNAPPROVED}"
        logger.warning("%s The tool %s runs unchecked.", error, tool)
        return None
