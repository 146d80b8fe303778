"""What every adapter does, written once as operations that either client can run.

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

from fivewire import control, messages
from fivewire.adapters import prompt
from fivewire.adapters.prompt import Injection
from fivewire.async_client import AsyncAgent
from fivewire.base import Operation, new_idempotency_key
from fivewire.client import Agent
from fivewire.errors import FivewireError, Forbidden, Unauthorized, Unreachable
from fivewire.models import Briefing, Channel, Decision, Message
from fivewire.paths import tool_paths
from fivewire.prompts import STILL_PAUSED, UNAPPROVED, escape_line

logger = logging.getLogger("fivewire")

_RETRY_SECONDS = 1.0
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


class AdapterCore:
    def __init__(self, **options: Unpack[Options]) -> None:
        if unknown := sorted(options.keys() - Options.__annotations__.keys()):
            valid = ", ".join(Options.__annotations__)
            raise TypeError(f"There is no option {unknown[0]!r}. The options are {valid}.")
        url, token = options.get("url"), options.get("token")
        self.client = Agent(url, token, timeout=10, retry_for=_RETRY_SECONDS)
        self.async_client = AsyncAgent(url, token, timeout=10, retry_for=_RETRY_SECONDS)
        self.tool_name = options.get("tool_name", "send_message")
        self._wait = math.inf if (wait := options.get("wait")) is None else wait
        self._project = Path(options["project"]).resolve() if "project" in options else None
        self._paths = options.get("paths", paths_by_argument_name)
        self._me: Briefing | None = None  # the last briefing, while the token is good
        self._denied_tools: set[str] = set()
        self._history: list[Message] = []
        self._unacknowledged: set[int] = set()
        self._unreported: dict[str, int] = {}  # tokens by key, so that a repeat counts once

    def before_model(self) -> Operation[Injection]:
        """While paused this holds the call, unless there is a human to answer."""
        deadline, confirmed = time.monotonic() + self._wait, False
        while True:
            me, new, outage = yield from self._fetch()
            if new or not me.paused or time.monotonic() >= deadline:
                earlier = [one for one in self._history if one not in new]
                return prompt.build_injection(me, earlier, new, outage=outage)
            if not (confirmed or outage):  # the console says "paused" once the gate has denied
                with suppress(Unreachable):
                    confirmed = not (yield from control.gate(self.client, "model call", peek=True))
            yield messages.PAUSED_POLL

    def after_model(
        self, injection: Injection, tokens: int | None, *, succeeded: bool = True
    ) -> Operation[None]:
        """`tokens` is the call's total so far. None or 0 is unknown, and is not reported."""
        if succeeded:
            carried, injection.messages = injection.messages, []
            self._unacknowledged.update(message.seq for message in carried)
            kept = {one.seq: one for one in self._history + carried}
            self._history = prompt.trim_history(
                [one for seq, one in kept.items() if seq not in injection.restated]
            )
        if tokens and tokens > injection.tokens:
            self._unreported[new_idempotency_key()] = tokens - injection.tokens
            injection.tokens = tokens
        with suppress(FivewireError):  # the next model call tries again, and says what is wrong
            yield from self._flush()

    def before_tool(self, tool: str, arguments: Any) -> Operation[str | None]:
        """None if the tool may run, and otherwise what to tell the model instead."""
        try:
            paths = self._tool_paths(tool, arguments)
            reason = yield from self._ask_gate(tool, arguments, paths)
        except Unreachable as error:
            reason = self._denial_in_outage(tool, paths, error)
        except (Unauthorized, Forbidden) as error:
            self._me, reason = None, error.detail
        except (FivewireError, ValueError) as error:  # such as a path that no file can have
            reason = str(error)
        return None if reason is None else f"Fivewire did not run this call. {escape_line(reason)}"

    def send(
        self, to: str, kind: str, body: str, reply_to: int | None, cites: int | None
    ) -> Operation[str]:
        try:
            sent = yield from messages.send(
                self.client, to, kind, body, reply_to=reply_to, cites=cites
            )
        except Unreachable as error:
            return f"Error: the message may not have been sent. {escape_line(error.detail)}"
        except FivewireError as error:
            return f"Error: {escape_line(error.detail)}"
        outcome = "Held" if sent.held else "Sent"
        return escape_line(f"{outcome} as message {sent.seq}. {sent.detail or ''}")

    def mark_idle(self) -> Operation[None]:
        """The run is over, so silence does not mean that the agent is lost."""
        with suppress(FivewireError):
            yield from messages.presence(self.client, "idle")

    def _fetch(self) -> Operation[tuple[Briefing, list[Message], bool]]:
        try:
            yield from self._flush()
            self._me = me = yield from messages.briefing(self.client)
            channels: list[Channel] | None = ["sideways"] if me.paused else None
            inbox = yield from messages.read(self.client, limit=20, channels=channels)
        except (Unauthorized, Forbidden):
            self._me = None
            raise
        except Unreachable as error:
            if self._me is None:  # it may be paused, for all we know
                raise
            logger.warning("%s", error)
            return self._me, [], True
        return me, prompt.take_within_limit(inbox.messages), False

    def _flush(self) -> Operation[None]:
        if seqs := set(self._unacknowledged):
            yield from messages.ack(self.client, *seqs)
            self._unacknowledged -= seqs
        for key, tokens in list(self._unreported.items()):
            yield from control.report_usage(self.client, tokens=tokens, key=key)
            self._unreported.pop(key, None)

    def _tool_paths(self, tool: str, arguments: Any) -> list[str]:
        here = str(self._project or Path.cwd())
        return [
            path
            for name in self._paths(tool, arguments)
            for path in tool_paths("", {"file_path": name}, here, self._project) or ()
        ]

    def _ask_gate(self, tool: str, arguments: Any, paths: list[str]) -> Operation[str | None]:
        deadline, wait = time.monotonic() + self._wait, 0.0
        while True:  # first without waiting, so that a denial is known if the server then goes
            decision = yield from control.gate(
                self.client, tool, arguments, paths=paths, wait=wait, peek=True
            )
            self._record(tool, decision)
            unread = [one for one in decision.messages if one.seq not in self._unacknowledged]
            if decision:
                corrected = any(message.kind == "correction" for message in unread)
                return _CORRECTED if corrected and decision.approval is None else None
            if decision.cause not in control.TEMPORARY_DENIALS:
                return decision.reason
            wait = min(deadline - time.monotonic(), messages.LONG_POLL)
            if unread or wait <= 0:
                return f"{decision.reason} If that ends and you still need the call, repeat it."
            yield 0.05

    def _record(self, tool: str, decision: Decision) -> None:
        if self._me:
            self._me = self._me._replace(paused=decision.paused)
        if not (decision or decision.paused):
            self._denied_tools.add(tool)

    def _denial_in_outage(self, tool: str, paths: list[str], error: Unreachable) -> str | None:
        if self._me and self._me.paused:
            return f"{error.detail} {STILL_PAUSED}"
        if self._me is None or tool in self._denied_tools:
            return f"{error.detail} This call cannot run without its answer."
        if control.may_need_approval(self._me.approval_rules, tool, paths):
            return f"{error.detail} {UNAPPROVED}"
        logger.warning("%s The tool %s runs unchecked.", error, tool)
        return None
