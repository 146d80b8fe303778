"""Group commit: whatever arrives during one commit goes into the next."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from django.db import InterfaceError, InternalError, OperationalError

from channels_core import metrics
from channels_core.errors import ReadOnly, Rejected, Unavailable
from channels_core.log.transaction import Log, open_log
from channels_core.threads import reset_connections

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

# Bounds how long one commit can keep a human waiting.
MAX_WEIGHT = 1000


class _Request(NamedTuple):
    team_id: int
    change: Callable[[Log], Any]
    weight: int
    future: asyncio.Future[Any]


class Writer:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "writer")
        self._urgent: deque[_Request] = deque()
        self._ordinary: deque[_Request] = deque()
        self.rounds = 0  # lets background work see that requests are being served
        self._task: asyncio.Task[None] | None = None

    def submit(
        self,
        team_id: int,
        change: Callable[[Log], Result],
        *,
        weight: int = 1,
        urgent: bool = False,
    ) -> asyncio.Future[Result]:
        """Run `change` in a shared transaction. The future is done once that has committed.

        A change that raises `Rejected` must not have written anything. Changes of equal urgency
        run in the order in which they were submitted.
        """
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        queue = self._urgent if urgent else self._ordinary
        queue.append(_Request(team_id, change, weight, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return future

    def is_idle(self) -> bool:
        return self._task is None or self._task.done()

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._urgent or self._ordinary:
            for team_id, requests in self._next_round().items():
                began = loop.time()
                outcomes = await loop.run_in_executor(self._thread, _commit, team_id, requests)
                metrics.commit_seconds.observe(loop.time() - began)
                metrics.commit_requests.observe(len(requests))
                for request, outcome in zip(requests, outcomes, strict=True):
                    if request.future.cancelled():
                        continue
                    if isinstance(outcome, Exception):
                        request.future.set_exception(outcome)
                    else:
                        request.future.set_result(outcome)

    def _next_round(self) -> dict[int, list[_Request]]:
        self.rounds += 1
        by_team: dict[int, list[_Request]] = {}
        weight = 0
        for queue in (self._urgent, self._ordinary):
            while queue and weight < MAX_WEIGHT:
                request = queue.popleft()
                if not request.future.cancelled():
                    weight += request.weight
                    by_team.setdefault(request.team_id, []).append(request)
        return by_team


def _commit(team_id: int, requests: list[_Request]) -> list[Any]:
    try:
        with open_log(team_id) as log:
            return [_apply(request.change, log) for request in requests]
    except (OperationalError, InterfaceError, InternalError) as error:
        # Not retried: the commit may have landed just before the connection broke.
        logger.error("The database refused a commit: %s", error)
        reset_connections()
        detail = "The database is not taking writes. Try again, with the same key."
        return [Unavailable(detail) for _ in requests]
    except Exception as error:
        if len(requests) == 1:
            return [error]
        # All of it was rolled back. Go one by one, so that only the faulty change fails.
        return [_commit(team_id, [request])[0] for request in requests]


def _apply(change: Callable[[Log], Any], log: Log) -> Any:
    try:
        return change(log)
    except ReadOnly:
        raise
    except Rejected as rejection:
        return rejection


writer = Writer()
