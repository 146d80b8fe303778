import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels_core.errors import Invalid, TooLarge
from tests.trials.studies.societies import WITH_CONTROL, source
from tests.trials.studies.test_ground_truth import EXAMPLE
from trials.selectors.study_estimates import estimate_study
from trials.studies import personas
from trials.studies.plan import build_plan
from trials.studies.studyfile import read_study, write_study

VARIED = {"temper": ["bold", "calm"]}


def plan(**changes):
    return build_plan(read_study(source(**changes)))


def evolving(**evolution):
    return {"evolution": evolution}


@pytest.mark.parametrize(
    ("one", "other", "traits"),
    [
        ({"excerpts": {"speakers": 0}}, {"excerpts": {"characters": 0}}, {}),
        (None, {"excerpts": "None", "artefacts": {"count": 0, "requirements": ["oil"]}}, {}),
        ({"excerpts": {"speakers": 2}}, {"excerpts": {"speakers": 7}}, {}),
        ({"excerpts": {}}, {"excerpts": {"characters": 500}, "artefacts": {"count": 5}}, {}),
        (
            {"artefacts": {"requirements": ["a", "B"]}},
            {"artefacts": {"requirements": ["b", "A", "a"]}},
            {},
        ),
        ({"models": ["x", "y"]}, {"models": ["gemini:y", "x"]}, {}),
        ({"models": ["x", "x"]}, {"models": ["x"]}, {}),
        (evolving(mutation=0.9), evolving(mutation=0.1), {}),
        (evolving(mutation=0.9), {"evolution": "none"}, {"temper": ["bold", "bold"]}),
        (
            evolving(fitness={"length": 0.1, "novelty": 0.2}),
            evolving(fitness={"novelty": 6, "length": 3}),
            VARIED,
        ),
        (evolving(crossover=0, fitness={"length": 1}), evolving(crossover=0), VARIED),
    ],
)
def test_conditions_that_would_run_alike_are_refused(one, other, traits):
    with pytest.raises(Invalid, match="'one' and 'other' have the same effective settings"):
        plan(conditions={"one": one, "other": other}, personas=traits)


def test_conditions_that_differ_in_one_setting_are_not():
    conditions = {"a": None, "b": evolving(mutation=0.2), "c": evolving(fitness={"length": 1})}
    assert plan(conditions=conditions | {"d": {"artefacts": {}}}, personas=VARIED).control == "a"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"repeets": 2}, "unknown key 'repeets'; the nearest valid one is 'repeats'"),
        ({"conditions": {"a": {"excerpts": {"speaker": 1}}}}, "a.excerpts: unknown key 'speaker'"),
        ({"criteria": {"sharng": {"at_least": 1}}}, "nearest valid one is 'sharing'"),
        (evolving(fitness={"lenght": 1}), "nearest valid one is 'length'"),
        ({"repeats": True}, "repeats: give a number"),
        ({"goal": " "}, "goal"),
        ({"conditions": {}}, "conditions"),
        ({"conditions": {"a": None, "A": {"excerpts": {}}}}, "look alike"),
        ({"agents": 3}, "speeches: give 3 or more"),
        ({"models": ["a", "b", "c"]}, "more than the 2 agents"),
        ({"prices": {"other": {"input": 1, "output": 1}}}, "no condition uses 'other'"),
        ({"models": ["a", "b"], "prices": {"a": {"input": 1, "output": 1}}}, "one for 'b' too"),
        ({"generations": 500, "repeats": 10}, "5,000 generations"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(changes, cause):
    with pytest.raises(Invalid, match=cause):
        plan(**changes)


def test_a_large_file_is_refused():
    with pytest.raises(TooLarge):
        read_study(EXAMPLE + "#" * 70_000)


def test_a_file_reads_the_same_however_it_was_saved():
    clean = read_study(EXAMPLE)
    saved = ["\ufeff" + EXAMPLE.replace("\n", "\r\n"), EXAMPLE.replace("repeats", "Repeats")]
    for each in (*(text.encode() for text in saved), EXAMPLE.encode("utf-16"), write_study(clean)):
        assert build_plan(read_study(each)).conditions == build_plan(clean).conditions


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"conditions": {"a": {"excerpts": {}}}}, "no control"),
        ({"conditions": {"a": None}}, "specificity cannot be measured"),
        ({"generations": 3}, "too short"),
        ({"generations": 11}, "fewer than 12 generations"),
        ({"criteria": {"sharing": {"at_most": 1}}}, "sharing is met by a society with no"),
        ({"conditions": {"a": {"excerpts": {"speakers": 5}}, "b": None}}, "from 2 speakers"),
        (evolving(mutation=0.5), "cannot change"),
        (evolving(crossover=0, fitness={"length": 1}) | {"personas": VARIED}, "selects nothing"),
        ({"models": ["x"], "conditions": {"a": {"models": ["y"]}}}, "its own models"),
        ({"conditions": {"a": {"artefacts": {"count": 0, "requirements": ["x"]}}}}, "not used"),
    ],
)
def test_the_estimate_names_a_setting_that_will_not_do_what_it_seems_to(
    shop, model, changes, warning
):
    sound = {"generations": 12, "conditions": WITH_CONTROL}
    [always] = estimate_study(shop.roster, plan(**sound)).warnings
    assert "Screening is off" in always
    assert warning in " ".join(estimate_study(shop.roster, plan(**sound | changes)).warnings)


@given(
    st.integers(),
    st.floats(0, 1),
    st.floats(0, 1),
    st.lists(st.floats(0, 1), min_size=2, max_size=6),
)
def test_each_trait_comes_from_a_recorded_parent_or_mutation(seed, crossover, mutation, fitness):
    traits = {"temper": list("abcdef"), "craft": ["nets", "oars"], "home": ["isle"]}
    settings = plan(personas=traits, **evolving(crossover=crossover, mutation=mutation)).conditions[
        "heirs"
    ]
    rng = random.Random(seed)
    parents = personas.initial_personas(traits, len(fitness), rng)
    assert len({each["traits"]["temper"] for each in parents}) == len(parents)
    children = personas.evolve_personas(parents, fitness, traits, settings, rng)
    for parent, child in zip(parents, children, strict=True):
        mate = parent if child["mate"] is None else parents[child["mate"]]
        for trait in traits.keys() - child["mutated"]:
            assert child["traits"][trait] in (parent["traits"][trait], mate["traits"][trait])
        assert "home" not in child["mutated"]
