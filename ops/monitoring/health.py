"""/healthz. It is public, so callers share writes and cannot keep the database busy."""

import logging
import threading
import time

from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from channels_core import clock
from channels_core.models import Pulse

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_WRITES = 0.1


class WriteCheck:
    """Each result comes from a write that began after the call, so none is stale."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._began_at, self._wrote = float("-inf"), True

    def can_write(self) -> bool:
        called_at = time.monotonic()
        with self._lock:
            if self._began_at <= called_at:
                time.sleep(max(0, self._began_at + _SECONDS_BETWEEN_WRITES - time.monotonic()))
                self._began_at = time.monotonic()
                error = _write()
                if error and self._wrote:  # once for each outage
                    logger.error("The database is not taking writes: %r", error)
                self._wrote = error is None
            return self._wrote


def _write() -> Error | None:
    try:
        Pulse.objects.update_or_create(name="healthz", defaults={"at": clock.now()})
    except Error as error:
        return error
    return None


_check = WriteCheck()


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    if _check.can_write():
        return JsonResponse({"status": "ok"})
    return JsonResponse({"detail": "The database is not taking writes."}, status=503)
