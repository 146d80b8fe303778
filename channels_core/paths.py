"""Paths and globs, and whether two of them can name the same file."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from channels_core.i18n import Sentence
from channels_core.text import quoted

_ANCHOR = re.compile(r"/|(?=[a-z]:/)|(?:\.\./)+")
_CHOICES = re.compile(r"\{[^{}]*,[^{}]*\}|\*[^/*\[]*\[|\][^/*\]]*\*")
_MAX_PATTERN = 500


class Pattern(NamedTuple):
    anchor: str  # empty inside the project; otherwise "/" or some "../"
    names: tuple[str, ...]
    is_folder: bool


def normalize_path(path: str) -> str:
    """One spelling for a path, keeping its case and the slash that marks a folder."""
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    normalized = posixpath.normpath(re.sub("//+", "/", path))
    is_folder = path.endswith("/") or posixpath.basename(normalized) in (".", "..")
    return normalized.rstrip("/") + "/" if is_folder else normalized


def check_pattern(pattern: str) -> str:
    """Refuse what would quietly cover less than its writer meant."""
    if not pattern.strip() or len(pattern) > _MAX_PATTERN or not pattern.isprintable():
        raise ValueError(
            Sentence("a path is one line of 1 to %(most)s characters", most=_MAX_PATTERN)
        )
    if _CHOICES.search(pattern):
        raise ValueError(
            Sentence(
                "%(pattern)s: the wildcards are *, ? and **; list each choice",
                pattern=quoted(pattern),
            )
        )
    if re.search(r"\*\*.*\.\.([/\\]|$)", pattern):
        raise ValueError(Sentence("%(pattern)s: '..' cannot follow '**'", pattern=quoted(pattern)))
    return normalize_path(pattern)


def parse_path(path: str) -> Pattern:
    """What a tool call names: a file, unless it ends in a slash."""
    # Case never tells paths apart, since on some agent's file system it may not.
    text = unicodedata.normalize("NFC", normalize_path(path).casefold())
    found = _ANCHOR.match(text)
    anchor, rest = (found[0] or "/", text[found.end() :]) if found else ("", text)
    names = tuple(name for name in rest.split("/") if name not in ("", "."))
    return Pattern(anchor, names, text.endswith("/"))


@lru_cache(maxsize=10_000)
def parse_pattern(path: str) -> Pattern:
    """What a lease or a rule names. A last name with no extension may well be a folder."""
    pattern = parse_path(path)
    last = pattern.names[-1] if pattern.names else ""
    return pattern._replace(is_folder=pattern.is_folder or "." not in last.removeprefix("."))


def patterns_overlap(one: Pattern, other: Pattern) -> bool:
    if one.anchor != other.anchor:
        return False
    shared = min(len(one.names), len(other.names))
    if one.names[:shared] == other.names[:shared] and "**" not in one.names[:shared]:
        return True  # one spells out a path into the other, which is thus a folder
    return _intersect(_with_contents(one), _with_contents(other), "**", _names_intersect)


def literal_prefix(pattern: Pattern) -> tuple[str, ...]:
    """Its first names, up to a wildcard. Of two that overlap, one's prefix starts the other's."""
    plain = takewhile(lambda name: "*" not in name and "?" not in name, pattern.names[:8])
    return (pattern.anchor, *plain)


def _with_contents(pattern: Pattern) -> tuple[str, ...]:
    return (*pattern.names, "**") if pattern.is_folder else pattern.names


def _names_intersect(one: str, other: str) -> bool:
    if "*" in one or "?" in one or "*" in other or "?" in other:
        return _intersect(one, other, "*", lambda a, b: a == b or "?" in (a, b))
    return one == other


def _intersect(
    one: Sequence[str], other: Sequence[str], star: str, fits: Callable[[str, str], bool]
) -> bool:
    """Whether some sequence matches both patterns, in which `star` stands for any run of items."""
    if star not in one:
        one, other = other, one
    if star not in one:
        return len(one) == len(other) and all(map(fits, one, other))
    if star in other:
        # Each one's stars can swallow the other's middle, so only the ends can disagree.
        return _starts_intersect(one, other, star, fits) and _starts_intersect(
            one[::-1], other[::-1], star, fits
        )
    at, place, retry = 0, 0, None
    while place < len(other):
        if at < len(one) and one[at] == star:
            at += 1
            retry = (at, place + 1)
        elif at < len(one) and fits(one[at], other[place]):
            at, place = at + 1, place + 1
        elif retry:
            at, place = retry
            retry = (at, place + 1)
        else:
            return False
    return all(item == star for item in one[at:])


def _starts_intersect(
    one: Sequence[str], other: Sequence[str], star: str, fits: Callable[[str, str], bool]
) -> bool:
    return all(map(fits, one[: one.index(star)], other[: other.index(star)]))
