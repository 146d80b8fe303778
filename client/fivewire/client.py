"""The blocking client. Threads may share one."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, Self, Unpack

from fivewire import base, control, messages
from fivewire.base import BaseClient, Operation, Request, Response, Result
from fivewire.models import Lease, Message

Arguments = ParamSpec("Arguments")


class Transport(Protocol):
    def send(self, request: Request) -> Response: ...
    def close(self) -> None: ...


def _blocking(
    operation: Callable[Concatenate[BaseClient, Arguments], Operation[Result]],
) -> Callable[Concatenate["Client", Arguments], Result]:
    @wraps(operation)
    def method(self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self.run(operation(self, *args, **kwargs))

    return method


class Client(BaseClient):
    """Calls as the token's member: an agent, a system or, if passed as `token`, a human."""

    send = _blocking(messages.send)
    send_batch = _blocking(messages.send_batch)
    answer = _blocking(messages.answer)
    read = _blocking(messages.read)
    next_message = _blocking(messages.next_message)
    ack = _blocking(messages.ack)
    read_alerts = _blocking(messages.read_alerts)
    briefing = _blocking(messages.briefing)
    presence = _blocking(messages.presence)
    gate = _blocking(control.gate)
    wait_at_gate = _blocking(control.wait_at_gate)
    take_leases = _blocking(control.take_leases)
    release = _blocking(control.release)
    open_work = _blocking(control.open_work)
    hand_off = _blocking(control.hand_off)
    accept = _blocking(control.accept)
    decline = _blocking(control.decline)
    finish = _blocking(control.finish)
    report_usage = _blocking(control.report_usage)
    call = _blocking(base.call)

    def inbox(self, *, wait: float | None = None) -> Iterator[Message]:
        """Messages, most urgent first, until none has come for `wait` seconds.

        Each is acknowledged when the loop asks for the next. One left by an exception or a `break`
        comes again.
        """
        while message := self.next_message(wait=wait):
            yield message
            self.ack(message)

    @contextmanager
    def lease(
        self, *paths: control.Path, **options: Unpack[control.LeaseOptions]
    ) -> Iterator[list[Lease]]:
        """Hold leases for the length of a block. Raises `Conflict` if another agent has one."""
        leases = self.take_leases(*paths, **options)
        try:
            yield leases
        finally:
            self.release(*leases)

    def run(self, operation: Operation[Result]) -> Result:
        """Drive an operation, doing the I/O that it asks for."""
        try:
            step = next(operation)
            while True:
                try:
                    outcome = self._perform(step)
                except OSError as error:
                    step = operation.throw(error)
                else:
                    step = operation.send(outcome)
        except StopIteration as done:
            result: Result = done.value
            return result

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _perform(self, step: Request | float) -> Response | None:
        if not isinstance(step, Request):
            time.sleep(step)
            return None
        transport = self._take_transport()
        try:
            response = transport.send(step)
        except BaseException:
            transport.close()
            raise
        self._idle.append(transport)
        return response

    def _take_transport(self) -> Transport:
        with suppress(IndexError):
            idle: Transport = self._idle.pop()
            return idle
        from fivewire.transport import HttpxTransport  # here, so that a hook never imports httpx

        return HttpxTransport(self.address)


class Agent(Client):
    """A client that refuses any token but an agent's."""

    _agent_only = True
