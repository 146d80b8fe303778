"""How personas change between generations.

Each seat is a lineage: its next persona descends from its last, and from a mate that is selected
by fitness. Traits of the fit therefore spread, while the lineages stay apart for the judge.
"""

import random
from collections.abc import Mapping, Sequence

from typing_extensions import TypedDict

from agents.similarity import split_words
from trials.studies.plan import ConditionSettings


class Persona(TypedDict):
    traits: dict[str, str]
    mate: int | None  # the seat of its other parent
    mutated: list[str]


def describe_persona(persona: Persona) -> str:
    return "\n".join(f"{trait}: {value}" for trait, value in sorted(persona["traits"].items()))


def initial_personas(
    traits: Mapping[str, list[str]], size: int, rng: random.Random
) -> list[Persona]:
    """Values are dealt like cards, so that the first generation is as varied as it can be."""
    decks = {trait: rng.sample(values, len(values)) for trait, values in traits.items()}
    dealt = {
        trait: rng.sample([deck[seat % len(deck)] for seat in range(size)], size)
        for trait, deck in decks.items()
    }
    return [
        Persona(traits={trait: dealt[trait][seat] for trait in traits}, mate=None, mutated=[])
        for seat in range(size)
    ]


def score_fitness(
    names: Sequence[str],
    speeches: Sequence[tuple[str, str]],
    authors: Sequence[str],
    weights: Mapping[str, float],
) -> list[float]:
    """The weighted sum of each agent's share of each measure. `authors` saved the artefacts."""
    coined_by: dict[str, str] = {}
    taken_up = set()
    for speaker, text in speeches:
        taken_up |= {w for w in split_words(text) if coined_by.setdefault(w, speaker) != speaker}
    counts = {
        "influence": [sum(coined_by[word] == name for word in taken_up) for name in names],
        "novelty": [list(coined_by.values()).count(name) for name in names],
        "length": [sum(len(text) for by, text in speeches if by == name) for name in names],
        "artefacts": [authors.count(name) for name in names],
    }
    totals = {measure: sum(values) or 1 for measure, values in counts.items()}
    return [
        sum(weight * counts[each][seat] / totals[each] for each, weight in weights.items())
        for seat in range(len(names))
    ]


def evolve_personas(
    parents: Sequence[Persona],
    fitness: Sequence[float],
    traits: Mapping[str, list[str]],
    settings: ConditionSettings,
    rng: random.Random,
) -> list[Persona]:
    children = []
    for parent in parents:
        [mate] = rng.choices(range(len(parents)), fitness if any(fitness) else None)
        child = Persona(traits={}, mate=mate if settings.crossover else None, mutated=[])
        for trait, values in traits.items():
            source = parents[mate] if rng.random() < settings.crossover else parent
            value = source["traits"][trait]
            if rng.random() < settings.mutation and len(values) > 1:
                value = rng.choice([other for other in values if other != value])
                child["mutated"].append(trait)
            child["traits"][trait] = value
        children.append(child)
    return children
