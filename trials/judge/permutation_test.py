"""The definition of a tradition, and its null distribution under shuffled generations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trials.judge.society import JudgeSettings

IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]

_ORDERS = 4096


class NullDistribution(NamedTuple):
    counts: IntArray  # of traditions, in each shuffle
    chance: NDArray[np.float64]  # that a term is a tradition, by how many generations it is in


def is_tradition(
    first: IntArray, seen: IntArray, generations: int, settings: JudgeSettings
) -> BoolArray:
    """For terms that arose in generation `first` (from 0) and are in `seen` generations."""
    age = generations - 1 - first
    # The margin keeps 0.28 * 25, which is a hair above 7 in binary, from missing.
    return (age >= settings.min_age) & (seen - 1 >= settings.persistence * age - 1e-9)


def sample_null(
    seen: IntArray, sizes: IntArray, settings: JudgeSettings, random: np.random.Generator
) -> NullDistribution:
    """Give each term as many generations as it had, drawn at random, `settings.shuffles` times.

    A generation is drawn in proportion to its words. Otherwise a team that merely talks more as
    time goes on would beat the null. A term takes the start of one of many random orders of the
    generations, so the cost does not multiply the terms by the generations.
    """
    generations = len(sizes)
    waits = random.standard_exponential((_ORDERS, generations)) / np.maximum(sizes, 1e-9)
    firsts = np.minimum.accumulate(waits.argsort(axis=1), axis=1)
    lasting = is_tradition(firsts, np.arange(1, generations + 1), generations, settings)
    counts = [
        lasting[random.integers(_ORDERS, size=len(seen)), seen - 1].sum()
        for _ in range(settings.shuffles)
    ]
    return NullDistribution(np.array(counts), np.append(0.0, lasting.mean(axis=0)))
