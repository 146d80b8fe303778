"""Plays the stories in a loop, one step at a time."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from console.demo.agent import ScriptedAgent
from console.demo.reports import junit_report, ruff_report
from console.demo.script import Step, Story, read_stories
from fivewire import AsyncAgent, AsyncClient, FivewireError, Unauthorized, Unreachable
from fivewire.files import write_atomically

logger = logging.getLogger(__name__)

_OPENING_STEPS = 13  # played at once, so that the first page a visitor sees is full
_INTERVAL = 3.0
_SLOWS_AFTER = 30 * 60.0


def step_interval(unattended: float) -> float:
    """Seconds between steps. It grows as a square, so a forgotten demo plays finitely many."""
    return _INTERVAL * max(1.0, unattended / _SLOWS_AFTER) ** 2


class Playback:
    def __init__(self, url: str, tokens: dict[str, str], progress_file: Path) -> None:
        """`progress_file` holds the number of steps played, so that a restart resumes there."""
        self._progress_file = progress_file
        self._steps = [(story, step) for story in read_stories() for step in story.steps]
        self._ci = AsyncClient(url, tokens["ci"]) if "ci" in tokens else None
        self._agents = {
            name: ScriptedAgent(AsyncAgent(url, token), self._on_visitor)
            for name, token in tokens.items()
            if name != "ci"
        }
        self._visited_at = time.monotonic()
        self._visited = asyncio.Event()

    async def restore_approvals(self) -> None:
        for name, agent in self._agents.items():
            its_steps = [step for _, step in self._steps if step.by == name]
            await _retry_or_skip(partial(agent.restore_approvals, its_steps))

    async def run(self) -> None:
        await asyncio.gather(self._play_forever(), *map(_poll_forever, self._agents.values()))

    def _on_visitor(self) -> None:
        self._visited_at = time.monotonic()
        self._visited.set()

    async def _play_forever(self) -> None:
        file = self._progress_file
        for number in count(int(file.read_text() or 0) if file.exists() else 0):
            story, step = self._steps[number % len(self._steps)]
            if step.once and number >= len(self._steps):
                continue
            # Saved first, since a skipped step is better than a repeated one.
            write_atomically(file, str(number + 1).encode(), 0o644)
            await _retry_or_skip(partial(self._play, story, step))
            await asyncio.sleep(0.15 if number + 1 < _OPENING_STEPS else _INTERVAL)
            self._visited.clear()
            delay = step_interval(time.monotonic() - self._visited_at) - _INTERVAL
            with suppress(TimeoutError):
                await asyncio.wait_for(self._visited.wait(), delay)

    async def _play(self, story: Story, step: Step) -> None:
        if agent := self._agents.get(step.by):
            await agent.play(step)
        elif step.by == "ci" and self._ci:
            body: object = step.alert
            if step.failing is not None:
                body = junit_report(story, failing=step.failing)
            elif step.findings is not None:
                body = ruff_report(story, step.findings)
            query = {"to": step.to, "source": "shop", "branch": story.branch}
            await self._ci.call("POST", "/alerts", body, query=query)


async def _poll_forever(agent: ScriptedAgent) -> None:
    while True:
        try:
            await agent.poll_inbox()
        except Unauthorized:  # the visitor removed this agent, or revoked its token
            return
        except FivewireError as error:
            logger.info("A scripted agent could not react: %s", error)
            await asyncio.sleep(1)


async def _retry_or_skip(action: Callable[[], Awaitable[None]]) -> None:
    """Wait out a slow server. Skip what a visitor's pause, edit or removal has made impossible."""
    while True:
        try:
            return await action()
        except Unreachable as error:
            logger.info("The demo waits for the server: %s", error)
            await asyncio.sleep(1)
        except FivewireError as error:
            return logger.info("The demo skipped a move: %s", error)
