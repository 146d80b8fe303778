"""The screening process.

A label and the cursor move in one commit, so it may be killed at any moment: the next screener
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
from screening import batches, services
from screening.selectors import Status
from screening.vocabulary import ScreeningLabel, ScreeningState, Text

if TYPE_CHECKING:
    from screening.labeller import Labeller

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
RENEW_SECONDS = 4
RETRY_SECONDS = 120


class Screener:
    def __init__(self) -> None:
        self._name = secrets.token_hex(8)
        self._status = Status(ScreeningState.OFF, "The screening process is starting.")
        self._changed = threading.Event()
        self._has_lease = threading.Event()
        self._lease_lock = threading.Lock()
        self._db_writer = ThreadPoolExecutor(1)
        self._labeller: Labeller | None = None

    def run(self) -> None:
        # Linux gives each thread its own priority. The two that write start first and keep theirs,
        # since a starved thread that held the log's lock would hold up every sender.
        threading.Thread(target=self._renew_lease, daemon=True).start()
        self._db_writer.submit(int).result()
        if hasattr(os, "nice"):
            os.nice(19)
        self._folder = self._await_encoder()
        while True:
            self._report(ScreeningState.RUNNING, self._labeller.error if self._labeller else "")
            self._has_lease.wait()
            if not self._screen_each_team():
                time.sleep(POLL_SECONDS)

    def release(self) -> None:
        """Free the lease for the next screener. The process must end after this."""
        self._lease_lock.acquire()  # never released, so that no renewal follows
        with suppress(Error):
            services.release_lease(self._name)

    def _screen_each_team(self) -> bool:
        """Give each team a turn, and say whether any had work."""
        pending = (batches.next_batch(*team) for team in batches.teams_behind())
        worked = False
        for team_id, after, through, messages in filter(None, pending):
            labels = batches.label_messages(messages, self._label)
            stored = self._db_writer.submit(
                services.store_labels, team_id, labels, after=after, through=through
            )
            worked |= stored.result()
        return worked

    def _label(self, texts: Sequence[Text]) -> list[ScreeningLabel]:
        from screening.labeller import Labeller  # after `use_one_thread`, since it loads NumPy

        self._labeller = self._labeller or Labeller(self._folder)
        return self._labeller(texts)

    def _await_encoder(self) -> Path:
        from screening.classifier import encoder

        while True:
            if not encoder.local_folder():
                self._report(ScreeningState.FETCHING, f"Fetching {encoder.NAME} (480 MB, once).")
            try:
                return encoder.ensure_encoder()
            except Unavailable as problem:
                self._report(ScreeningState.OFF, problem.detail)
                time.sleep(RETRY_SECONDS)

    def _report(self, state: ScreeningState, detail: str) -> None:
        if (state, detail) != self._status:
            self._status = Status(state, detail)
            self._changed.set()
            if detail:
                logger.warning("Screening: %s. %s", state, detail)

    def _renew_lease(self) -> None:
        while True:
            self._changed.clear()
            try:
                with self._lease_lock:
                    held = services.hold_lease(self._name, self._status)
            except Error as error:
                logger.warning("Screening cannot reach the database: %r", error)
                connection.close()
                held = False
            self._has_lease.set() if held else self._has_lease.clear()
            self._changed.wait(RENEW_SECONDS)
