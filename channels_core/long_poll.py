"""Holding a request open until there is something to answer."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from channels_core.wakeups import hub, wait_for_wakeup

Answer = TypeVar("Answer")


@dataclass(frozen=True, slots=True)
class NotYet:
    look_again_in: float = math.inf  # seconds, if no wake-up comes first


async def long_poll(
    team_id: int,
    topic: str,
    seconds: float,
    look: Callable[[bool], Awaitable[Answer | NotYet]],
    *,
    rest: float = 0,
) -> Answer:
    """Call `look(patient)` now and after each wake-up of the topic, until it gives an answer.

    It must give one when `patient` is false: the time is up, or the server is stopping. A busy
    topic needs a `rest`, in seconds, between looks.
    """
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    with hub.listen(team_id, topic) as news:
        while True:
            news.clear()
            found = await look(not hub.closing and clock() < deadline)
            if not isinstance(found, NotYet):
                return found
            if rest:
                await asyncio.sleep(min(rest, deadline - clock()))
            await wait_for_wakeup(news, min(deadline - clock(), found.look_again_in))
