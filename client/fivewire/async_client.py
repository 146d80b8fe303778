"""The asyncio client. Tasks may share one."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, Unpack

from fivewire import base, control, messages
from fivewire.base import BaseClient, Operation, Request, Response, Result
from fivewire.models import Lease, Message
from fivewire.transport import AsyncHttpxTransport

Arguments = ParamSpec("Arguments")


def _awaitable(
    operation: Callable[Concatenate[BaseClient, Arguments], Operation[Result]],
) -> Callable[Concatenate["AsyncClient", Arguments], Coroutine[Any, Any, Result]]:
    @wraps(operation)
    async def method(
        self: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return await self.run(operation(self, *args, **kwargs))

    return method


class AsyncClient(BaseClient):
    """`Client`, for asyncio."""

    send = _awaitable(messages.send)
    send_batch = _awaitable(messages.send_batch)
    answer = _awaitable(messages.answer)
    read = _awaitable(messages.read)
    next_message = _awaitable(messages.next_message)
    ack = _awaitable(messages.ack)
    read_alerts = _awaitable(messages.read_alerts)
    briefing = _awaitable(messages.briefing)
    presence = _awaitable(messages.presence)
    gate = _awaitable(control.gate)
    wait_at_gate = _awaitable(control.wait_at_gate)
    take_leases = _awaitable(control.take_leases)
    release = _awaitable(control.release)
    open_work = _awaitable(control.open_work)
    hand_off = _awaitable(control.hand_off)
    accept = _awaitable(control.accept)
    decline = _awaitable(control.decline)
    finish = _awaitable(control.finish)
    report_usage = _awaitable(control.report_usage)
    call = _awaitable(base.call)

    async def inbox(self, *, wait: float | None = None) -> AsyncIterator[Message]:
        """As `Client.inbox`."""
        while message := await self.next_message(wait=wait):
            yield message
            await self.ack(message)

    @asynccontextmanager
    async def lease(
        self, *paths: control.Path, **options: Unpack[control.LeaseOptions]
    ) -> AsyncIterator[list[Lease]]:
        """Hold leases for the length of a block. Raises `Conflict` if another agent has one."""
        leases = await self.take_leases(*paths, **options)
        try:
            yield leases
        finally:
            await self.release(*leases)

    async def run(self, operation: Operation[Result]) -> Result:
        """Drive an operation, doing the I/O that it asks for."""
        try:
            step = next(operation)
            while True:
                try:
                    outcome = await self._perform(step)
                except OSError as error:
                    step = operation.throw(error)
                else:
                    step = operation.send(outcome)
        except StopIteration as done:
            result: Result = done.value
            return result

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.close()

    async def _perform(self, step: Request | float) -> Response | None:
        if not isinstance(step, Request):
            await asyncio.sleep(step)
            return None
        transport = await self._take_transport()
        try:
            response = await transport.send(step)
        except BaseException:  # also when cancelled, so that no later call reads this response
            await transport.close()
            raise
        self._idle.append(transport)
        return response

    async def _take_transport(self) -> AsyncHttpxTransport:
        while self._idle:
            transport: AsyncHttpxTransport = self._idle.pop()
            if transport.loop is asyncio.get_running_loop():
                return transport
            await transport.close()
        return AsyncHttpxTransport(self.address)


class AsyncAgent(AsyncClient):
    """A client that refuses any token but an agent's."""

    _agent_only = True
