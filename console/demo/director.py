"""Plays the stories, one move at a time."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from console.demo import reports
from console.demo.player import Player
from console.demo.script import Beat, Story, read_stories
from fivewire import AsyncAgent, AsyncClient, FivewireError, Unauthorized, Unreachable

logger = logging.getLogger(__name__)

_OPENING_MOVES = 13  # played at once, so that the first page a visitor sees is full
_GAP = 3.0
_ATTENTION = 30 * 60.0


def gap(unattended: float) -> float:
    """Seconds between moves. It grows as a square, so a forgotten demo makes finitely many."""
    return _GAP * max(1.0, unattended / _ATTENTION) ** 2


class Director:
    def __init__(self, url: str, tokens: dict[str, str], bookmark: Path) -> None:
        """`bookmark` holds the number of moves made, so that a restart goes on from there."""
        self._bookmark = bookmark
        self._moves = [(story, beat) for story in read_stories() for beat in story.beats]
        self._ci = AsyncClient(url, tokens["ci"]) if "ci" in tokens else None
        self._players = {
            name: Player(AsyncAgent(url, token), self._notice_visitor)
            for name, token in tokens.items()
            if name != "ci"
        }
        self._attended_at = time.monotonic()
        self._visited = asyncio.Event()

    async def take_places(self) -> None:
        for name, player in self._players.items():
            its_beats = [beat for _, beat in self._moves if beat.by == name]
            await _attempt(partial(player.recall_approvals, its_beats))

    async def run(self) -> None:
        await asyncio.gather(self._play_on(), *map(_keep_listening, self._players.values()))

    def _notice_visitor(self) -> None:
        self._attended_at = time.monotonic()
        self._visited.set()

    async def _play_on(self) -> None:
        for number in count(self._moves_made()):
            story, beat = self._moves[number % len(self._moves)]
            if beat.once and number >= len(self._moves):
                continue
            self._note_moves(number + 1)  # first, since a skipped move is better than a double one
            await _attempt(partial(self._play, story, beat))
            await asyncio.sleep(0.15 if number + 1 < _OPENING_MOVES else _GAP)
            self._visited.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(gap(time.monotonic() - self._attended_at) - _GAP):
                    await self._visited.wait()

    def _moves_made(self) -> int:
        return int(self._bookmark.read_text() or 0) if self._bookmark.exists() else 0

    def _note_moves(self, made: int) -> None:
        draft = self._bookmark.with_suffix(".new")
        draft.write_text(str(made))
        draft.replace(self._bookmark)

    async def _play(self, story: Story, beat: Beat) -> None:
        if player := self._players.get(beat.by):
            await player.play(beat)
        elif beat.by == "ci" and self._ci:
            body: object = beat.alert
            if beat.failing is not None:
                body = reports.junit(story, failing=beat.failing)
            elif beat.findings is not None:
                body = reports.ruff(story, beat.findings)
            query = {"to": beat.to, "source": "shop", "branch": story.branch}
            await self._ci.call("POST", "/alerts", body, query=query)


async def _keep_listening(player: Player) -> None:
    with suppress(Unauthorized):  # the visitor removed this agent, or revoked its token
        while True:
            try:
                await player.listen()
            except Unauthorized:
                raise
            except FivewireError as error:
                logger.info("A scripted agent could not react: %s", error)
                await asyncio.sleep(1)


async def _attempt(move: Callable[[], Awaitable[None]]) -> None:
    """Wait out a slow server. Skip what a visitor's pause, edit or removal has made impossible."""
    while True:
        try:
            return await move()
        except Unreachable as error:
            logger.info("The demo waits for the server: %s", error)
            await asyncio.sleep(1)
        except FivewireError as error:
            return logger.info("The demo skipped a move: %s", error)
