"""How long a server or a worker may take to stop."""

import logging
import os
import threading

logger = logging.getLogger(__name__)

GRACE_SECONDS = 6  # for requests and jobs under way
FORCED_EXIT_SECONDS = 9  # Docker kills a container after ten


def start_exit_timer() -> None:
    """Exit even if the database hangs. Whatever got a response has been committed."""

    def force_exit() -> None:
        logger.error("Still busy after %d s, so stopping regardless", FORCED_EXIT_SECONDS)
        os._exit(1)

    timer = threading.Timer(FORCED_EXIT_SECONDS, force_exit)
    timer.daemon = True
    timer.start()
