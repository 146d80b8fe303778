"""Showing a tool call so that no character in it can hide, or reorder the others."""

import json
import re

from django.utils.html import escape
from django.utils.safestring import SafeString

# Python calls these printable, yet they draw nothing: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U0001d159\U000e0100-\U000e01ef]"
)
_UNUSUAL = re.compile("[^\n -~]")
_ESCAPE = re.compile(r"\\\\|((?:\\u[0-9a-f]{4})+|\\[rbf])")


def _spelled(found: re.Match[str]) -> str:
    shows = found[0].isprintable() and not _BLANK.match(found[0])
    return found[0] if shows else json.dumps(found[0])[1:-1]


def mark_invisible(call: str) -> SafeString:
    """As HTML text, with each invisible character written as in JSON and marked."""
    text = escape(_UNUSUAL.sub(_spelled, call))
    return SafeString(_ESCAPE.sub(lambda m: f"<mark>{m[1]}</mark>" if m[1] else m[0], text))
