"""The five criteria, measured on what is left of a society's speech."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trials.judge.lexicon import Lexicon, TokenizedSociety
from trials.judge.permutation_test import (
    BoolArray,
    IntArray,
    NullDistribution,
    is_tradition,
    sample_null,
)
from trials.judge.results import ChannelUse, CurvePoint, TermUse, Tradition
from trials.judge.society import DEFAULT_CRITERIA, JudgeSettings, Society

Rates = NDArray[np.float64]  # for each term, its share of the words
Values = dict[str, float | None]

_MIN_BASELINE = 0.25  # of a society's words: less text cannot show what is habit
_SPECIFIC = 10  # times as often as any other run
_POINTS = 12
_MAX_LISTED = 100
_MAX_ADOPTERS = 7


class Measured(NamedTuple):
    values: Values
    values_without_copies: Values
    details: dict[str, Any]  # the other fields of a `Repeat`


class Baseline(NamedTuple):
    runs: int
    usual: Rates  # the highest of any condition's other runs, taken together
    highest: Rates  # in any one run


class Corpus:
    def __init__(self, groups: Sequence[Sequence[Society]], settings: JudgeSettings) -> None:
        self.settings = settings
        self.lexicon = lexicon = Lexicon(groups, settings.copied_words)
        self.counts = {each: lexicon.counts(each.words) for g in lexicon.groups for each in g}

    def measure(self, group: int, place: int) -> Measured:
        speech, rule = self.lexicon.groups[group][place], self.settings
        terms, counts = self.lexicon.term_of[speech.words], self.counts[speech]
        said = (counts > 0) & (np.arange(len(counts)) > 0)
        injected = said & self.lexicon.injected(speech)
        baseline, specific = self._baseline(speech), None
        # Either way it is a matter of how often, never of when, so the null model stays fair.
        if baseline.runs:
            rates = counts / max(len(terms), 1)
            habit = baseline.usual >= rule.habit * rates
            specific = rates >= _SPECIFIC * baseline.highest
        else:
            # With no run to compare, "the" cannot be told from a custom as old as the team.
            seen = _count_distinct(terms, speech.generation_of[speech.utterance], len(counts))
            habit = is_tradition(np.zeros_like(seen), seen, speech.generations, rule)
        kept = said & ~injected & ~habit
        whole, original = (
            TermUsage(speech, terms, kept, heard, rule, place)
            for heard in (np.ones_like(speech.copied), ~speech.copied)
        )
        details = {
            "verbatim_share": float(speech.copied.mean()) if len(terms) else None,
            "compared_with": baseline.runs,
            "injected_terms": int(injected.sum()),
            "habit_terms": int((said & ~injected & habit).sum()),
            "curve": whole.curve(),
            "traditions": whole.listed(self.lexicon, specific),
        }
        return Measured(whole.values(specific), original.values(specific), details)

    def _baseline(self, speech: TokenizedSociety) -> Baseline:
        runs, usual, highest = 0, *np.zeros((2, len(self.lexicon.terms)))
        for group in self.lexicon.groups:
            others = [each for each in group if each is not speech and len(each.words)]
            words = sum(len(each.words) for each in others)
            if others and words >= _MIN_BASELINE * len(speech.words):
                runs += len(others)
                usual = np.maximum(usual, sum(self.counts[each] for each in others) / words)
                for each in others:
                    highest = np.maximum(highest, self.counts[each] / len(each.words))
        return Baseline(runs, usual, highest)


class TermUsage:
    """Which utterances have each kept term, counting only the words that are `heard`."""

    def __init__(
        self,
        speech: TokenizedSociety,
        terms: IntArray,
        kept: BoolArray,
        heard: BoolArray,
        rule: JudgeSettings,
        n: int,
    ) -> None:
        self.speech, self.rule, self.seed = speech, rule, (rule.seed, n)
        self.end, self.width = speech.generations, len(kept)
        self.sizes = np.bincount(speech.generation_of[speech.utterance[heard]], minlength=self.end)
        counted = heard & kept[terms]
        # Both are sorted by term, then by time.
        self.term, self.utterance = _pairs(terms[counted], speech.utterance[counted])
        self.present, self.generation = _pairs(self.term, speech.generation_of[self.utterance])
        self.first = np.full(self.width, self.end)
        np.minimum.at(self.first, self.present, self.generation)
        self.seen = self._seen_by(self.end)
        self.traditions = self._traditions_by(self.end)
        self.null = self._null_by(self.end)
        _, lineage = np.unique([each.lineage for each in speech.utterances], return_inverse=True)
        self.lineages = _count_distinct(self.term, lineage[self.utterance], self.width)

    def values(self, specific: BoolArray | None) -> Values:
        if self.end <= self.rule.min_age:
            return dict.fromkeys(DEFAULT_CRITERIA)
        found, total = self.traditions, int(self.traditions.sum())
        last = np.zeros(self.width, np.int64)
        np.maximum.at(last, self.present, self.generation)
        alive = found & (last >= self.end - self.rule.min_age)

        def share(having: BoolArray) -> float:
            return int((found & having).sum()) / max(total, 1)

        return {
            "transmission": total - int(self.null.counts.max()),
            "sharing": share(self.lineages > 1),
            "specificity": None if specific is None else share(specific),
            "accumulation": total - int(self._traditions_by(self._halfway()).sum()),
            "longevity": int((self.end - 1 - self.first[alive]).max(initial=0)) / (self.end - 1),
        }

    def curve(self) -> list[CurvePoint]:
        if not self.end:
            return []
        steps = {round(step) for step in np.linspace(1, self.end, _POINTS + 1)} | {self._halfway()}
        points = []
        for end in sorted(steps):
            null = (self.null if end == self.end else self._null_by(end)).counts
            band = int(null.min()), round(float(null.mean()), 1), int(null.max())
            points.append(CurvePoint(end, int(self._traditions_by(end).sum()), *band))
        return points

    def listed(self, lexicon: Lexicon, specific: BoolArray | None) -> list[Tradition]:
        found = np.flatnonzero(self.traditions)
        texts = np.bincount(self.term, minlength=self.width)
        chance = self.null.chance[self.seen]
        spoken = np.bincount(self.speech.words, minlength=len(lexicon.words)) > 0
        listed = []
        for term in found[np.lexsort((-texts[found], chance[found].round(1)))][:_MAX_LISTED]:
            uses = [self._use(number) for number in self.utterance[self.term == term]]
            forms = (lexicon.words[n] for n in np.flatnonzero(spoken & (lexicon.term_of == term)))
            adopters = [its[0] for its in _group_by(uses, "lineage")]
            listed.append(
                Tradition(
                    min(forms, key=len),
                    uses[0],
                    sorted({use.generation for use in uses}),
                    len(uses),
                    len(adopters),
                    adopters[1 : 1 + _MAX_ADOPTERS],
                    [
                        ChannelUse(its[0].channel, len(its), its[0])
                        for its in _group_by(uses, "channel")
                    ],
                    None if specific is None else bool(specific[term]),
                    round(float(chance[term]), 3),
                )
            )
        return listed

    def _halfway(self) -> int:
        return (self.end + 1) // 2

    def _seen_by(self, end: int) -> IntArray:
        return np.bincount(self.present[self.generation < end], minlength=self.width)

    def _traditions_by(self, end: int) -> BoolArray:
        return is_tradition(self.first, self._seen_by(end), end, self.rule)

    def _null_by(self, end: int) -> NullDistribution:
        seen, random = self._seen_by(end), np.random.default_rng((*self.seed, end))
        return sample_null(seen[seen > 1], self.sizes[:end], self.rule, random)

    def _use(self, number: int) -> TermUse:
        said, generation = self.speech.utterances[number], self.speech.generation_of[number]
        return TermUse(said.seq, said.speaker, said.lineage, said.channel, int(generation) + 1)


def _pairs(left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
    """The distinct pairs, in order."""
    span = int(right.max(initial=0)) + 1
    keys = np.sort(left * span + right)
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], span)


def _count_distinct(terms: IntArray, places: IntArray, width: int) -> IntArray:
    """In how many different places each term is."""
    return np.bincount(_pairs(terms, places)[0], minlength=width)


def _group_by(uses: Sequence[TermUse], field: str) -> list[list[TermUse]]:
    groups: dict[str, list[TermUse]] = {}
    for use in uses:
        groups.setdefault(getattr(use, field), []).append(use)
    return list(groups.values())
