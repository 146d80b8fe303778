"""Holding a request open until there is a result."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from channels_core.wakeups import hub, wait_for_wakeup

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class NotYet:
    retry_in: float = math.inf  # seconds, if no wake-up comes first


async def long_poll(
    team_id: int,
    topic: str,
    seconds: float,
    poll: Callable[[bool], Awaitable[Result | NotYet]],
    *,
    rest: float = 0,
) -> Result:
    """Call `poll(can_wait)` now and after each wake-up of the topic, until it returns a result.

    It must return one when `can_wait` is false: the time is up, or the server is stopping. A busy
    topic needs a `rest`, in seconds, between polls.
    """
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    with hub.listen(team_id, topic) as wakeup:
        while True:
            wakeup.clear()
            found = await poll(not hub.closing and clock() < deadline)
            if not isinstance(found, NotYet):
                return found
            if rest:
                await asyncio.sleep(min(rest, deadline - clock()))
            await wait_for_wakeup(wakeup, min(deadline - clock(), found.retry_in))
