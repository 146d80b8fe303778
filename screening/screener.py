"""The screening process.

A verdict and the cursor move in one commit, so it may be killed at any moment: the next screener
takes up the same messages, and none is skipped or recorded twice.
"""

import logging
import os
import secrets
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from django.db import Error, connection

from channels_core.errors import Unavailable
from screening import post, trailing
from screening.selectors import Status
from screening.storing import store_verdicts
from screening.vocabulary import ScreeningLabel, State, Text

if TYPE_CHECKING:
    from screening.judge import Judge

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
RENEW_SECONDS = 4
RETRY_SECONDS = 120


class Screener:
    def __init__(self) -> None:
        self._name = secrets.token_hex(8)
        self._status = Status(State.OFF, "The screening process is starting.")
        self._changed = threading.Event()
        self._on_duty = threading.Event()
        self._lease_lock = threading.Lock()
        self._clerk = ThreadPoolExecutor(1)
        self._judge: Judge | None = None

    def run(self) -> None:
        # Linux gives each thread its own priority. The two that write start first and keep theirs,
        # since a starved thread that held the log's lock would hold up every sender.
        threading.Thread(target=self._keep_post, daemon=True).start()
        self._clerk.submit(int).result()
        if hasattr(os, "nice"):
            os.nice(19)
        self._folder = self._await_encoder()
        while True:
            self._report(State.RUNNING, self._judge.trouble if self._judge else "")
            self._on_duty.wait()
            if not self._screen_a_round():
                time.sleep(POLL_SECONDS)

    def resign(self) -> None:
        """Free the post for the next screener. The process must end after this."""
        self._lease_lock.acquire()  # never released, so that no renewal follows
        with suppress(Error):
            post.leave(self._name)

    def _screen_a_round(self) -> bool:
        """Give each team a turn, and say whether any had work."""
        stretches = (trailing.next_stretch(*team) for team in trailing.teams_behind())
        worked = False
        for team_id, after, through, messages in filter(None, stretches):
            verdicts = trailing.verdicts_on(messages, self._judged)
            stored = self._clerk.submit(
                store_verdicts, team_id, verdicts, after=after, through=through
            )
            worked |= stored.result()
        return worked

    def _judged(self, texts: Sequence[Text]) -> list[ScreeningLabel]:
        from screening.judge import Judge

        self._judge = self._judge or Judge(self._folder)
        return self._judge(texts)

    def _await_encoder(self) -> Path:
        from screening.classifier import encoder

        while True:
            if not encoder.local_folder():
                self._report(State.FETCHING, f"Fetching {encoder.NAME} (480 MB, once).")
            try:
                return encoder.obtain()
            except Unavailable as problem:
                self._report(State.OFF, problem.detail)
                time.sleep(RETRY_SECONDS)

    def _report(self, state: State, detail: str) -> None:
        if (state, detail) != self._status:
            self._status = Status(state, detail)
            self._changed.set()
            if detail:
                logger.warning("Screening: %s. %s", state, detail)

    def _keep_post(self) -> None:
        while True:
            self._changed.clear()
            try:
                with self._lease_lock:
                    held = post.hold(self._name, self._status)
            except Error as error:
                logger.warning("Screening cannot reach the database: %r", error)
                connection.close()
                held = False
            self._on_duty.set() if held else self._on_duty.clear()
            self._changed.wait(RENEW_SECONDS)
