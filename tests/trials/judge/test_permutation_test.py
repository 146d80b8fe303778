from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trials.judge.permutation_test import is_tradition, sample_null
from trials.judge.society import JudgeSettings

RULE = JudgeSettings()


def lasts(generations_seen, generations):
    first, seen = np.array([min(generations_seen)]), np.array([len(generations_seen)])
    return bool(is_tradition(first, seen, generations, RULE)[0])


def test_a_tradition_is_three_generations_old_and_in_half_of_those_since():
    assert lasts([6, 7, 9], 10)
    assert not lasts([7, 8, 9], 10)
    assert lasts([5, 6, 7], 10)
    assert not lasts([4, 5, 6], 10)


@given(st.integers(1, 10), st.integers(0, 1000))
def test_the_shuffles_agree_with_every_way_of_dealing_a_term(generations, seed):
    sizes, random = np.full(generations, 100), np.random.default_rng(seed)
    for seen in range(1, generations + 1):
        exact = np.mean([lasts(d, generations) for d in combinations(range(generations), seen)])
        null = sample_null(np.full(1000, seen), sizes, RULE, random)
        assert len(null.counts) == 30
        assert null.chance[seen] == pytest.approx(exact, abs=0.04)
        assert null.counts.mean() / 1000 == pytest.approx(exact, abs=0.04)


def test_no_term_is_dealt_to_a_generation_in_which_nothing_was_said():
    sizes = np.array([0, 0, 0, 0, 0, 0, 9, 9, 9, 9])
    assert set(sample_null(np.full(7, 4), sizes, RULE, np.random.default_rng(0)).counts) == {7}
