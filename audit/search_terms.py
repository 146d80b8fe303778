"""Turning text into search terms, the same way for both databases.

Korean, Japanese and Chinese are indexed as overlapping pairs of characters, since spaces do not
mark their words. A query is the pairs that it contains; the hits are then checked against the text.
"""

import re
import unicodedata
from typing import NamedTuple

from channels_core.entry import Entry

_UNSPACED = "\u1100-\u11ff\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
_UNSPACED += "\u0e01-\u0e4e\U00020000-\U0002ffff"  # Thai, and the rarer ideographs
_RUNS = re.compile(f"[{_UNSPACED}]+")
_WORDS = re.compile(f"[^\\W_{_UNSPACED}]+")
_ASCII_BREAKS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_MAX_TERM_LENGTH = 40
_MIN_PREFIX_LENGTH = 3
_FACET_PREFIX = "§"  # no word has it, so a body cannot pose as a filter


class Term(NamedTuple):
    text: str
    is_prefix: bool = False


def normalise(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def facet_term(name: str, value: str) -> str:
    return f"{_FACET_PREFIX}{name}{value.encode().hex()}"


def index_terms(entry: Entry) -> str:
    terms = {
        facet_term("k", entry.kind),
        facet_term("s", entry.status),
        *_member_facets(entry.sender, entry.sender_channel),
        *_member_facets(entry.recipient, entry.recipient_channel),
    }
    if entry.redacted:
        words = []
    elif entry.body.isascii():
        words = entry.body.encode().lower().translate(_ASCII_BREAKS).decode().split()
    else:
        text = normalise(entry.body)
        words = _WORDS.findall(text)
        words += [run[at : at + 2] for run in _RUNS.findall(text) for at in range(len(run))]
    if words and max(map(len, words)) > _MAX_TERM_LENGTH:
        words = [word[:_MAX_TERM_LENGTH] for word in words]
    return " ".join(terms.union(words))


def _member_facets(member: str, channel: str) -> tuple[str, str, str]:
    return facet_term("m", member), facet_term("c", channel), facet_term("p", f"{member} {channel}")


def split_phrases(query: str) -> list[str]:
    """What a hit must contain: each word, and each quoted stretch."""
    found = re.findall(r'"([^"]+)"|([^\s"]+)', normalise(query))
    return [phrase for quoted, word in found if (phrase := (quoted or word.rstrip("*")).strip())]


def query_terms(phrase: str) -> set[Term]:
    terms = {
        Term(w[:_MAX_TERM_LENGTH], len(w) >= _MIN_PREFIX_LENGTH) for w in _WORDS.findall(phrase)
    }
    for run in _RUNS.findall(phrase):
        pairs = {Term(run[at : at + 2]) for at in range(len(run) - 1)}
        terms |= pairs or {Term(run, is_prefix=True)}
    return terms
