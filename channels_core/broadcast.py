"""Work that many readers in one process want is done once, for as long as any of them stays."""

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

    async def value(self, is_useful: Callable[[Value], bool]) -> Value:
        """The latest value, once it is a useful one. Raises what the producer raised."""
        while self.latest is None or not is_useful(self.latest):
            if self.task.done():
                self.task.result()
            await self._changed.wait()
        return self.latest


# It ends only by raising.
Producer = Callable[[Broadcast[Value]], Coroutine[Any, Any, Any]]

_relays: dict[Hashable, Broadcast[Any]] = {}


@contextmanager
def subscribe(key: Hashable, produce: Producer[Value]) -> Iterator[Broadcast[Value]]:
    relay = _relays.get(key)
    if relay is None or relay.task.done():
        relay = _relays[key] = Broadcast(produce)
    relay.readers += 1
    try:
        yield relay
    finally:
        relay.readers -= 1
        if not relay.readers:
            relay.task.cancel()
            if _relays.get(key) is relay:
                del _relays[key]
