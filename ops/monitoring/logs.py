"""Logging for every process, as text or JSON lines. See log_redaction.py for what is omitted."""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import Any, NoReturn

import orjson
from django.conf import settings

from ops.monitoring.log_redaction import OWN_PACKAGES, redacted_message, redacted_traceback

logger = logging.getLogger(__name__)


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = " ".join(redacted_message(record).splitlines())  # so that none can fake a line
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"
        trace = redacted_traceback(record)
        return f"{line}\n{trace}" if trace else line


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": redacted_message(record).encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        if trace := redacted_traceback(record):
            line["exception"] = trace
        return orjson.dumps(line).decode()


class _Handler(logging.StreamHandler):  # type: ignore[type-arg]
    def handleError(self, record: logging.LogRecord) -> None:
        """The usual report prints the record's arguments as they are."""


def configure(options: Mapping[str, Any]) -> None:
    """Django's LOGGING_CONFIG. Libraries stay at warnings, since below that they log traffic."""
    file = options.get("file")  # a worker's --logfile
    handler = _Handler(Path(file).open("a") if file else None)  # noqa: SIM115
    handler.setFormatter(_JsonFormatter() if options["format"] == "json" else _TextFormatter())
    level = logging.getLevelNamesMapping()[options["level"].upper()]
    root = logging.getLogger()
    root.handlers = [each for each in root.handlers if not isinstance(each, _Handler)] + [handler]
    root.setLevel(max(level, logging.WARNING))
    for name in (*OWN_PACKAGES, "celery.apps.worker"):
        logging.getLogger(name).setLevel(level)
    logging.getLogger("django").handlers = []
    logging.getLogger("django").setLevel(root.level)
    logging.getLogger("django.request").setLevel(logging.ERROR)  # a 404 concerns only the client


def capture_warnings_and_exceptions() -> None:
    """For processes that run unattended. Warnings and uncaught exceptions quote values too."""

    def uncaught(kind: type, error: BaseException | None, trace: TracebackType | None) -> None:
        logger.critical("Nothing handled an exception", exc_info=error)

    def warned(text: object, kind: type, file: str, line: int, *rest: object) -> None:
        logger.warning("%s at %s:%d", kind.__name__, file, line)

    warnings.showwarning = warned  # type: ignore[assignment]
    sys.excepthook = uncaught
    threading.excepthook = lambda details: uncaught(*details[:3])


def is_json_format() -> bool:
    return bool(settings.LOG_FORMAT == "json")


def exit_with_startup_error(error: Exception) -> NoReturn:
    """The settings may be what is wrong, so the format is read without them."""
    if os.environ.get("FIVEWIRE_LOG_FORMAT", "").lower() != "json":
        sys.exit(f"fivewire: {error}")
    configure({"format": "json", "level": "error"})
    logger.critical("Cannot start: %s", str(error))
    sys.exit(1)
