"""Whether two notes say the same thing."""

import re
from difflib import SequenceMatcher

from channels_core.teams.spec import fold_name

_MIN_LENGTH_RATIO = 0.8
# Scripts that put no spaces between words are compared by character.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\u3040-\u9fff]+|[<>=+%$€£]")
_STOP_WORDS = frozenset({"a", "an", "the"})
_NUMBER_OR_NEGATION = re.compile(
    r".*\d.*|no|not|never|none|nor|cannot|t|without|except|unless|only|[<>]|안|못|.*[않없].*|[なず不無非ん]"
)


def is_near_duplicate(one: str, other: str) -> bool:
    """The same words in the same order, but for a few added that are no number or negation."""
    short, long = sorted((split_words(one), split_words(other)), key=len)
    if not short:
        return one == other
    if len(short) < _MIN_LENGTH_RATIO * len(long) or not set(short) <= set(long):
        return False
    for change, _, _, start, end in SequenceMatcher(None, short, long).get_opcodes():
        if change in ("replace", "delete"):
            return False
        if change == "insert" and any(map(_NUMBER_OR_NEGATION.fullmatch, long[start:end])):
            return False
    return True


def split_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(fold_name(text)) if word not in _STOP_WORDS]
