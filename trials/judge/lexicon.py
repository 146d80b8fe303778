"""Societies as arrays of word ids, with the injected and the copied words marked."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from trials.judge.permutation_test import BoolArray, IntArray
from trials.judge.society import Society, Utterance
from trials.judge.tokenizer import stem_words, tokenize

_INJECTED, _INHERITED = -1, -2  # in place of an utterance's number
_SHORTEST_COPY = 3  # words, for a whole text that is shorter than the usual run
_MIX = np.uint64(0x9E3779B97F4A7C15)


class TokenizedSociety:
    """One society. The arrays `words`, `utterance` and `copied` have an item per spoken word."""

    def __init__(self, society: Society, numbers: defaultdict[str, int], copied_words: int) -> None:
        self.generations = len(society.generations)
        self.utterances: list[Utterance] = []
        texts: list[tuple[str, int]] = []
        injected: set[str] = set()
        for generation in society.generations:
            names = sorted({each.speaker for each in generation.utterances})
            texts += [(t, _INJECTED) for t in (*generation.injected, *names) if t not in injected]
            injected.update(generation.injected, names)
            texts += [(text, _INHERITED) for text in generation.inherited]
            for each in generation.utterances:
                texts.append((each.text, len(self.utterances)))
                self.utterances.append(each)
            texts += [(text, _INHERITED) for text in generation.artefacts]
        sizes = [len(generation.utterances) for generation in society.generations]
        self.generation_of = np.repeat(np.arange(self.generations), sizes)  # by utterance

        numbered = [tuple(map(numbers.__getitem__, tokenize(text))) for text, _ in texts]
        lengths = np.array([len(each) for each in numbered], np.int64)
        words = np.fromiter((word for each in numbered for word in each), np.int64)
        source = np.repeat(np.array([source for _, source in texts], np.int64), lengths)
        copied = _repeated_runs(words, lengths, copied_words)
        copied |= np.repeat(_repeated_texts(numbered), lengths)
        spoken = source >= 0
        self.injected_words = words[source == _INJECTED]
        self.words, self.utterance, self.copied = words[spoken], source[spoken], copied[spoken]


class Lexicon:
    """Gives all the societies the same ids for words and terms. Term 0 is not a term."""

    def __init__(self, societies: Sequence[Sequence[Society]], copied_words: int) -> None:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self.groups = [
            [TokenizedSociety(each, numbers, copied_words) for each in group] for group in societies
        ]
        self.words = list(numbers)
        term_numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self.term_of = np.array([term_numbers[term] for term in stem_words(self.words)], np.int64)
        self.terms = list(term_numbers)

    def counts(self, words: IntArray) -> IntArray:
        return np.bincount(self.term_of[words], minlength=len(self.terms))

    def injected(self, society: TokenizedSociety) -> BoolArray:
        injected: BoolArray = self.counts(society.injected_words) > 0
        # No list has every Korean ending, so whatever is built on an injected stem goes with it.
        stems = {self.terms[term] for term in np.flatnonzero(injected)}
        if stems := {stem for stem in stems if "가" <= stem[:1] <= "힣"}:
            for number, term in enumerate(self.terms):
                injected[number] |= any(term[:size] in stems for size in range(2, len(term)))
        return injected


def _repeated_runs(words: IntArray, lengths: IntArray, size: int) -> BoolArray:
    """The words within a run of `size` that an earlier text has too."""
    text = np.repeat(np.arange(len(lengths)), lengths)
    starts = np.flatnonzero(text[: max(len(text) - size + 1, 0)] == text[size - 1 :])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(size):
        hashes = (hashes + words[starts + offset].astype(np.uint64)) * _MIX
        hashes ^= hashes >> np.uint64(29)
    _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
    repeats = starts[text[starts[first[which]]] < text[starts]]
    copied = np.zeros(len(words), np.bool_)
    for offset in range(size):
        copied[repeats + offset] = True
    return copied


def _repeated_texts(texts: Sequence[tuple[int, ...]]) -> BoolArray:
    first: dict[tuple[int, ...], int] = {}
    again = [first.setdefault(t, n) < n and len(t) >= _SHORTEST_COPY for n, t in enumerate(texts)]
    return np.array(again, np.bool_)
