"""Rendering for open pages gets a small share of the process, however busy the log is."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn, TypeVar

from channels_core.threads import in_pool
from channels_core.wakeups import ROSTER, WATCHERS, hub, wait_for_wakeup

Result = TypeVar("Result")

TICK_SECONDS = 1.0
_REST_PER_WORK, _URGENT_REST_PER_WORK = 20, 2
_MIN_REST, _MAX_REST = 0.02, 5.0
_REST_BEFORE_ROSTER = 0.25

_renderers = ThreadPoolExecutor(2, "live")
_urgent_renderer = ThreadPoolExecutor(1, "live-urgent")
# Shared by all pages, so ten watchers of a flood each update less often instead of costing more.
_rested_at: dict[str, float] = defaultdict(float)


async def repeat_on_change(
    team_id: int,
    topic: str,
    kind: str,
    work: Callable[[], Result],
    deliver: Callable[[Result], Awaitable[None]],
    requested: asyncio.Event,
) -> NoReturn:
    """Repeat `work` on a change, on request and on the tick.

    A change goes out at once; what follows it is gathered while this kind of feed rests. A pause
    or an edit of the team cuts that short. An urgent feed, which has a topic, sleeps through other
    traffic, so it is rested when its own change comes.
    """
    urgent, had_change = topic != WATCHERS, False
    with hub.listen(team_id, topic) as changed, hub.listen(team_id, ROSTER) as edited:
        while True:
            for event in (changed, edited, requested):
                event.clear()
            result, cost = await _measured(work, urgent)
            await deliver(result)
            if had_change:
                rest = _rest(kind, cost * (_URGENT_REST_PER_WORK if urgent else _REST_PER_WORK))
                await wait_for_wakeup(
                    requested, min(rest if urgent else max(rest, _MIN_REST), _REST_BEFORE_ROSTER)
                )
                await _any_of(requested, edited, timeout=rest - _REST_BEFORE_ROSTER)
                tick = TICK_SECONDS
            else:
                tick = max(TICK_SECONDS, _rest(f"ticks of {kind}", cost * _REST_PER_WORK))
            await _any_of(changed, requested, timeout=tick)
            had_change = changed.is_set()


async def _measured(work: Callable[[], Result], urgent: bool) -> tuple[Result, float]:
    """Run `work` off the event loop. Also gives the processor seconds that it took."""

    def timed() -> tuple[Result, float]:
        started = time.thread_time()
        return work(), time.thread_time() - started

    def after_urgent() -> tuple[Result, float]:
        # The interpreter runs one thread at a time, so going first means that the others wait.
        _urgent_renderer.submit(lambda: None).result()
        return timed()

    if urgent:
        return await in_pool(_urgent_renderer, timed)
    await asyncio.sleep(0)  # urgent feeds that the same commit woke join their queue first
    return await in_pool(_renderers, after_urgent)


def _rest(kind: str, earned: float) -> float:
    """Seconds to wait before rendering that kind of feed again."""
    now = time.monotonic()
    rest = min(max(_rested_at[kind] - now, 0) + earned, _MAX_REST)
    _rested_at[kind] = now + rest
    return rest


async def _any_of(*events: asyncio.Event, timeout: float) -> None:
    if timeout <= 0 or any(event.is_set() for event in events):
        return
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
