"""Redaction of log records.

No pattern can recognise a message's body, and exceptions and libraries quote whatever they choked
on. So their text is left out unless it is of a kind known to hold no data. Patterns are only a
second guard, for the text that remains.
"""

import errno
import logging
import os
import re
import socket
import ssl
import traceback
from collections.abc import Iterator, Mapping

from django.core.exceptions import ImproperlyConfigured
from django.template import TemplateDoesNotExist, TemplateSyntaxError

OWN_PACKAGES = (
    *("accounts", "agents", "alerts", "audit", "channels_core", "console", "control"),
    *("ops", "screening", "trials", "web"),
)
_SAFE_LOGGERS = ("celery.apps.worker", "celery.worker.consumer.connection")
_REDACTED = "…"
_SECRETS = re.compile(
    r"(?<![\w+.-])[\w+.-]+://\S+"  # any URL
    r"|\b(?:fw|whsec)_\S+|(?<=/link/)\S+|(?<=/hooks/)\S+|(?<=\?)[^\s?=]*=\S*"
)
_SAFE_EXCEPTIONS = (
    ImportError,
    ImproperlyConfigured,
    NameError,
    TemplateDoesNotExist,
    TemplateSyntaxError,
)
# Connections, logins, transactions, resources, shutdowns, and tables or columns that are missing.
_SAFE_SQLSTATES = ("08", "25", "28", "3D", "40", "53", "57", "58", "42P01", "42703", "42501")
_SAFE_SQLITE_ERRORS = (
    "no such table",
    "attempt to write",
    "database",
    "disk I/O",
    "unable to open",
)


def redacted_message(record: logging.LogRecord) -> str:
    if request := getattr(record, "request", None):
        route = getattr(getattr(request, "resolver_match", None), "route", None)
        status = getattr(record, "status_code", "An error")
        return f"{status} at {'an unmatched path' if route is None else '/' + route}"
    trusted = record.name.partition(".")[0] in OWN_PACKAGES or record.name in _SAFE_LOGGERS
    if isinstance(record.msg, str) and (trusted or record.args):
        if isinstance(record.args, Mapping):
            return _SECRETS.sub(_REDACTED, record.msg)
        values = tuple(_redacted_argument(each, trusted) for each in record.args or ())
        try:
            return _SECRETS.sub(_REDACTED, record.msg % values if values else record.msg)
        except (TypeError, ValueError):
            pass
    return f"Reported at {record.pathname}:{record.lineno}"


def redacted_traceback(record: logging.LogRecord) -> str:
    error = record.exc_info[1] if record.exc_info else None
    parts = [
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(each.__traceback__))}"
        + describe_error(each)
        for each in _with_causes(error, set())
    ]
    return "\nwhich led to:\n".join(parts)


def describe_error(error: BaseException) -> str:
    """Its type and a reason that holds no data, which may come from an error that it wraps."""
    reasons = map(_safe_reason, reversed([*_with_causes(error, set())]))
    name, reason = type(error).__name__, next(filter(None, reasons), "")
    return f"{name}: {_SECRETS.sub(_REDACTED, reason)}" if reason else name


class _Unquoted(str):
    __repr__ = str.__str__


def _redacted_argument(value: object, trusted: bool) -> object:
    if isinstance(value, BaseException):
        return _Unquoted(describe_error(value))
    return value if trusted or isinstance(value, int | float) else _Unquoted(_REDACTED)


def _with_causes(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield from _with_causes(error.__cause__ or error.__context__, seen)
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _with_causes(member, seen)
    yield error


def _safe_reason(error: BaseException) -> str:
    library = type(error).__module__.partition(".")[0]
    first_line = str(error).partition("\n")[0]
    if state := getattr(error, "sqlstate", None):
        text = first_line if state.startswith(_SAFE_SQLSTATES) else type(error).__name__
        return f"{text} (SQLSTATE {state})"
    if library == "sqlite3":
        code = getattr(error, "sqlite_errorname", "")
        return f"{first_line} ({code})" if first_line.startswith(_SAFE_SQLITE_ERRORS) else code
    if library in ("psycopg", "psycopg_pool", "redis", "kombu"):
        unreachable = ("OperationalError", "PoolTimeout", "ConnectionError", "AuthenticationError")
        return first_line if type(error).__name__ in unreachable else ""
    if isinstance(error, ssl.SSLError | socket.gaierror):  # their numbers are not the system's
        return first_line
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return os.strerror(error.errno)
    if isinstance(error, AttributeError) and error.name:
        return f"{type(error.obj).__name__} has no attribute {error.name}"
    return first_line if isinstance(error, _SAFE_EXCEPTIONS) else ""
