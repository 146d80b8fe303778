"""Keeping a screening process beside the server."""

import logging
import subprocess
import sys
import threading
import time
from pathlib import Path

from django.conf import settings

from screening.second_opinion import chosen_model

logger = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 1, 60  # seconds
_SECONDS_TO_END = 2
_stopping = threading.Event()
_child: subprocess.Popen[bytes] | None = None


def start_screener() -> None:
    if settings.SCREENING:
        if settings.SECOND_OPINION:
            chosen_model()  # a wrong setting stops the server rather than its child
        threading.Thread(target=_keep_running, name="screener", daemon=True).start()


def stop_screener() -> None:
    _stopping.set()
    if _child and _child.stdin:
        _child.stdin.close()
        try:
            _child.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            _child.kill()


def _keep_running() -> None:
    global _child
    command = [sys.executable, str(Path(sys.argv[0]).resolve()), "screener", "--until-eof"]
    pause = FIRST_PAUSE
    while not _stopping.wait(pause):  # at first, to leave the processor to the server's own start
        started = time.monotonic()
        # Nothing is written to the pipe. It closes when this process ends, however it ends.
        # In a group of its own, Ctrl-C reaches the server alone and looks like no crash.
        with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as _child:
            code = _child.wait()
        if _stopping.is_set():
            return
        lasted = time.monotonic() - started > LONGEST_PAUSE
        pause = FIRST_PAUSE if lasted else min(2 * pause, LONGEST_PAUSE)
        logger.warning("The screening process ended with %d and restarts in %d s.", code, pause)
