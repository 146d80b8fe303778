"""One producer shared by all the subscribers in a process, running for as long as any is left."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable, Iterator
from contextlib import contextmanager
from contextvars import Context
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Broadcast(Generic[Value]):
    """Holds only the latest value, so a slow reader skips values and costs no memory."""

    def __init__(self, produce: "Producer[Value]") -> None:
        self.latest: Value | None = None
        self.readers = 0
        self.wanted = asyncio.Event()  # set by a reader that would not wait for the usual pace
        self._changed = asyncio.Event()
        self.task = asyncio.create_task(produce(self), context=Context())
        self.task.add_done_callback(lambda _: self._changed.set())

    def publish(self, value: Value) -> None:
        self.latest = value
        self._changed.set()
        self._changed = asyncio.Event()

    async def value(self, predicate: Callable[[Value], bool]) -> Value:
        """The latest value, once it satisfies `predicate`. Raises what the producer raised."""
        while self.latest is None or not predicate(self.latest):
            if self.task.done():
                self.task.result()
            await self._changed.wait()
        return self.latest


# It ends only by raising.
Producer = Callable[[Broadcast[Value]], Coroutine[Any, Any, Any]]

_broadcasts: dict[Hashable, Broadcast[Any]] = {}


@contextmanager
def subscribe(key: Hashable, produce: Producer[Value]) -> Iterator[Broadcast[Value]]:
    broadcast = _broadcasts.get(key)
    if broadcast is None or broadcast.task.done():
        broadcast = _broadcasts[key] = Broadcast(produce)
    broadcast.readers += 1
    try:
        yield broadcast
    finally:
        broadcast.readers -= 1
        if not broadcast.readers:
            broadcast.task.cancel()
            if _broadcasts.get(key) is broadcast:
                del _broadcasts[key]
