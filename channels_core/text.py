"""Making text safe to store, and short enough for an error or a title."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from channels_core.i18n import Sentence

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def clean(text: str) -> str:
    """Replace NUL and lone surrogates, which PostgreSQL and UTF-8 cannot hold, with U+FFFD."""
    if text.isascii() and "\0" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def quoted(value: object) -> str:
    """Someone's input, short and printable enough to repeat in an error."""
    return repr(str(value)[:80])


def closest_match(word: object, valid: Iterable[str]) -> str:
    return get_close_matches(str(word)[:80].lower(), list(valid), n=1, cutoff=0)[0]


def join_names(names: Iterable[str], most: int = 50) -> str:
    shown = list(islice(names, most + 1))
    if len(shown) > most:
        return Sentence("%(names)s and more", names=", ".join(shown[:most]))
    return ", ".join(shown) or Sentence("none")


def one_line(text: str, most: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"
