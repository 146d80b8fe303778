"""Splits text into words, and stems each word to the term that all its forms share."""

import re
import unicodedata
from collections.abc import Iterable

from Stemmer import Stemmer

from trials.judge import japanese, korean

_HAN = "\u3005\u3400-\u9fff\U00020000-\U0002ffff"
_PAIRED = f"{_HAN}\u0e01-\u0e4e"  # with Thai: nothing marks where their words end
_HIRAGANA, _KATAKANA, _HANGUL = "\u3041-\u3096", "\u30a1-\u30fa\u30fc", "\uac00-\ud7a3"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"  # not \w to Python

_RUN = re.compile(f"[{_PAIRED}]{{3,}}")
_INFLECTION = re.compile(
    f"(?<=[{_HAN}])(?!{japanese.PARTICLE})[{_HIRAGANA}]+?(?=を|[^{_HIRAGANA}]|$)"
)
_WORD = re.compile(
    f"(?:[^\\W_{_PAIRED}{_HIRAGANA}{_KATAKANA}{_HANGUL}]|[{_MARKS}]){{1,40}}"
    f"|[{_HANGUL}]{{1,40}}|[{_KATAKANA}]{{1,40}}|[{_HIRAGANA}][{_HIRAGANA}ー]{{0,39}}|[{_PAIRED}]+"
)
_ASCII_WORD = re.compile("[a-z0-9]{1,40}")
_SCRIPT = re.compile(
    f"(?P<korean>[{_HANGUL}])|(?P<hiragana>[{_HIRAGANA}])|(?P<paired>[{_PAIRED}])"
    "|(?P<russian>[\u0400-\u04ff])|(?P<english>.)"
)


def tokenize(text: str) -> list[str]:
    """A change of script ends a word. A run of three or more kanji gives its overlapping pairs."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = _INFLECTION.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return _WORD.findall(_RUN.sub(_pairs, text).replace("を", " "))


def stem_words(words: Iterable[str]) -> list[str]:
    """One for each word. It is empty for a number, a lone letter or mere grammar."""
    stemmers = {name: Stemmer(name, 0) for name in ("english", "russian")}  # not for two threads

    def term(word: str) -> str:
        script = (found := _SCRIPT.match(word)) and found.lastgroup
        if script == "korean":
            return korean.stem(word)
        if script == "hiragana":
            return japanese.stem(word)
        if script == "paired":
            return word
        return "" if len(word) < 2 or word.isdigit() else str(stemmers[str(script)].stemWord(word))

    return [term(word) for word in words]


def _pairs(run: re.Match[str]) -> str:
    return " ".join(run[0][at : at + 2] for at in range(len(run[0]) - 1))
