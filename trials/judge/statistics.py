"""The five criteria, measured on a society's words once injected terms and habits are removed."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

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
from trials.judge.results import (
    ChannelUse,
    CurvePoint,
    RepeatOutcome,
    RepeatResult,
    TermUse,
    Tradition,
)
from trials.judge.society import DEFAULT_CRITERIA, JudgeSettings, Society

Rates = NDArray[np.float64]  # for each term, its share of the words
Values = dict[str, float | None]

_MIN_BASELINE = 0.25  # of a society's words: less text cannot show what is habit
_SPECIFIC = 10  # times as often as any other run
_POINTS = 12
_MAX_LISTED = 100
_MAX_ADOPTERS = 7


class Baseline(NamedTuple):
    runs: int
    usual: Rates  # the highest of any condition's other runs, taken together
    highest: Rates  # in any one run


class Corpus:
    def __init__(self, groups: Sequence[Sequence[Society]], settings: JudgeSettings) -> None:
        self.settings = settings
        self.lexicon = lexicon = Lexicon(groups, settings.copied_words)
        self.counts = {each: lexicon.counts(each.words) for g in lexicon.groups for each in g}

    def judge(
        self, name: str, group: int, repeat: int, decide: Callable[[Values], RepeatOutcome]
    ) -> RepeatResult:
        society, settings = self.lexicon.groups[group][repeat], self.settings
        terms, counts = self.lexicon.term_of[society.words], self.counts[society]
        said = (counts > 0) & (np.arange(len(counts)) > 0)
        injected = said & self.lexicon.injected(society)
        baseline, specific = self._baseline(society), None
        # Habit depends on frequency and never on timing, so that it cannot bias the null model.
        if baseline.runs:
            rates = counts / max(len(terms), 1)
            habit = baseline.usual >= settings.habit * rates
            specific = rates >= _SPECIFIC * baseline.highest
        else:
            # With no run to compare, "the" cannot be told from a custom as old as the team.
            seen = _count_distinct(terms, society.generation_of[society.utterance], len(counts))
            habit = is_tradition(np.zeros_like(seen), seen, society.generations, settings)
        kept = said & ~injected & ~habit
        whole, original = (
            TermUsage(society, terms, kept, included, settings, repeat)
            for included in (np.ones_like(society.copied), ~society.copied)
        )
        return RepeatResult(
            name,
            decide(whole.values(specific)),
            decide(original.values(specific)),
            verbatim_share=float(society.copied.mean()) if len(terms) else None,
            compared_with=baseline.runs,
            injected_terms=int(injected.sum()),
            habit_terms=int((said & ~injected & habit).sum()),
            curve=whole.curve(),
            traditions=list(whole.strongest(self.lexicon, specific)),
        )

    def _baseline(self, society: TokenizedSociety) -> Baseline:
        runs, usual, highest = 0, *np.zeros((2, len(self.lexicon.terms)))
        for group in self.lexicon.groups:
            others = [each for each in group if each is not society and len(each.words)]
            words = sum(len(each.words) for each in others)
            if others and words >= _MIN_BASELINE * len(society.words):
                runs += len(others)
                usual = np.maximum(usual, sum(self.counts[each] for each in others) / words)
                for each in others:
                    highest = np.maximum(highest, self.counts[each] / len(each.words))
        return Baseline(runs, usual, highest)


class TermUsage:
    """Which utterances have each kept term, counting only the words that are `included`."""

    def __init__(
        self,
        society: TokenizedSociety,
        terms: IntArray,
        kept: BoolArray,
        included: BoolArray,
        settings: JudgeSettings,
        repeat: int,
    ) -> None:
        self.society, self.settings, self.seed = society, settings, (settings.seed, repeat)
        self.end, self.width = society.generations, len(kept)
        generation_of_word = society.generation_of[society.utterance[included]]
        self.sizes = np.bincount(generation_of_word, minlength=self.end)
        counted = included & kept[terms]
        # Both are sorted by term, then by time.
        self.term, self.utterance = _pairs(terms[counted], society.utterance[counted])
        self.present, self.generation = _pairs(self.term, society.generation_of[self.utterance])
        self.first = np.full(self.width, self.end)
        np.minimum.at(self.first, self.present, self.generation)
        self.seen = self._seen_by(self.end)
        self.traditions = self._traditions_by(self.end)
        self.null = self._null_by(self.end)
        _, lineage = np.unique([each.lineage for each in society.utterances], return_inverse=True)
        self.lineages = _count_distinct(self.term, lineage[self.utterance], self.width)

    def values(self, specific: BoolArray | None) -> Values:
        if self.end <= self.settings.min_age:
            return dict.fromkeys(DEFAULT_CRITERIA)
        found, total = self.traditions, int(self.traditions.sum())
        last = np.zeros(self.width, np.int64)
        np.maximum.at(last, self.present, self.generation)
        alive = found & (last >= self.end - self.settings.min_age)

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

    def strongest(self, lexicon: Lexicon, specific: BoolArray | None) -> Iterator[Tradition]:
        found = np.flatnonzero(self.traditions)
        texts = np.bincount(self.term, minlength=self.width)
        chance = self.null.chance[self.seen]
        spoken = np.bincount(self.society.words, minlength=len(lexicon.words)) > 0
        for term in found[np.lexsort((-texts[found], chance[found].round(1)))][:_MAX_LISTED]:
            uses = [self._use(number) for number in self.utterance[self.term == term]]
            forms = (lexicon.words[n] for n in np.flatnonzero(spoken & (lexicon.term_of == term)))
            adopters = [its[0] for its in _group_by(uses, "lineage")]
            channels = _group_by(uses, "channel")
            yield Tradition(
                min(forms, key=len),
                uses[0],
                sorted({use.generation for use in uses}),
                len(uses),
                len(adopters),
                adopters[1 : 1 + _MAX_ADOPTERS],
                [ChannelUse(its[0].channel, len(its), its[0]) for its in channels],
                None if specific is None else bool(specific[term]),
                round(float(chance[term]), 3),
            )

    def _halfway(self) -> int:
        return (self.end + 1) // 2

    def _seen_by(self, end: int) -> IntArray:
        return np.bincount(self.present[self.generation < end], minlength=self.width)

    def _traditions_by(self, end: int) -> BoolArray:
        return is_tradition(self.first, self._seen_by(end), end, self.settings)

    def _null_by(self, end: int) -> NullDistribution:
        seen, random = self._seen_by(end), np.random.default_rng((*self.seed, end))
        return sample_null(seen[seen > 1], self.sizes[:end], self.settings, random)

    def _use(self, number: int) -> TermUse:
        said, generation = self.society.utterances[number], self.society.generation_of[number]
        return TermUse(said.seq, said.speaker, said.lineage, said.channel, int(generation) + 1)


def _pairs(left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
    """The distinct pairs, in order."""
    span = int(right.max(initial=0)) + 1
    keys = np.sort(left * span + right)
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], span)


def _count_distinct(terms: IntArray, values: IntArray, width: int) -> IntArray:
    """For each term, the number of distinct values beside it."""
    return np.bincount(_pairs(terms, values)[0], minlength=width)


def _group_by(uses: Sequence[TermUse], field: str) -> list[list[TermUse]]:
    groups: dict[str, list[TermUse]] = {}
    for use in uses:
        groups.setdefault(getattr(use, field), []).append(use)
    return list(groups.values())
