"""A study as YAML. docs/studies.md explains each key."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from agents.providers.catalogue import DEFAULT_MODEL
from agents.schemas import MAX_AGENTS
from channels_core.errors import TooLarge
from channels_core.teams.spec import Name, fold_name
from channels_core.teams.team_file import read_yaml, write_yaml
from channels_core.validation import AnyCase, Cleaned, FileSection, parse
from trials.judge.society import DEFAULT_CRITERIA, Criteria, JudgeSettings

MAX_BYTES = 64 * 1024
MAX_GENERATIONS = 2000  # in all conditions and repeats together
MAX_CALLS = 50_000


def _reject_boolean(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("give a number")
    return given


def _none_is(nothing: dict[str, int]) -> BeforeValidator:
    return BeforeValidator(lambda given: nothing if str(given).lower() == "none" else given)


Integer = Annotated[int, BeforeValidator(_reject_boolean)]
Amount = Annotated[float, Field(ge=0, le=10**6), BeforeValidator(_reject_boolean)]
Probability = Annotated[float, Field(ge=0, le=1), BeforeValidator(_reject_boolean)]
Characters = Annotated[Integer, Field(ge=0, le=8000)]
Phrase = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=150), Cleaned
]
Models = Annotated[list[Phrase], Field(min_length=1)]


class Excerpts(FileSection):
    speakers: Annotated[Integer, Field(ge=0, le=1000)] = 3
    characters: Characters = 500


class Artefacts(FileSection):
    count: Annotated[Integer, Field(ge=0, le=20)] | None = None
    characters: Characters = 500
    requirements: Annotated[list[Phrase], Field(max_length=20)] = []


class Fitness(FileSection):
    influence: Amount = 0
    novelty: Amount = 0
    length: Amount = 0
    artefacts: Amount = 0


class Evolution(FileSection):
    crossover: Probability = 0.5
    mutation: Probability = 0.1
    fitness: Fitness = Field(default_factory=lambda: Fitness(influence=1))


EvolutionOrNone = Annotated[Evolution, _none_is({"crossover": 0, "mutation": 0})]


class Condition(FileSection):
    excerpts: Annotated[Excerpts, _none_is({"speakers": 0})] | None = None
    artefacts: Annotated[Artefacts, _none_is({"count": 0})] | None = None
    evolution: EvolutionOrNone | None = None
    models: Models | None = None


ConditionOrEmpty = Annotated[Condition, BeforeValidator(lambda v: {} if v is None else v)]


class Price(FileSection):
    """For a million tokens."""

    input: Amount
    output: Amount


class Assumptions(FileSection):
    speech_characters: Annotated[Integer, Field(ge=1, le=100_000)] = 600
    thinking_tokens: Annotated[Integer, Field(ge=0, le=100_000)] = 0
    characters_per_token: Annotated[float, Field(ge=0.2, le=10)] = 4


class StudyFile(FileSection):
    study: Name
    goal: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=32_000), Cleaned
    ]
    agents: Annotated[Integer, Field(ge=2, le=MAX_AGENTS)] = 6
    models: Models = [DEFAULT_MODEL]
    speeches: Annotated[Integer, Field(ge=2, le=200)] = 12
    generations: Annotated[Integer, Field(ge=2, le=500)]
    repeats: Annotated[Integer, Field(ge=1, le=10)] = 3
    seed: Annotated[Integer, Field(ge=0, lt=2**53)] = 0
    after_failure: Annotated[Literal["halt", "continue"], AnyCase] = "halt"
    personas: Annotated[
        dict[Name, Annotated[list[Phrase], Field(min_length=1, max_length=50)]],
        Field(max_length=12),
    ] = {}
    evolution: EvolutionOrNone | None = None
    conditions: Annotated[dict[Name, ConditionOrEmpty], Field(min_length=1, max_length=8)]
    criteria: Criteria = DEFAULT_CRITERIA
    judge: JudgeSettings = Field(default_factory=JudgeSettings)
    prices: dict[Phrase, Price] = {}
    estimate: Assumptions = Field(default_factory=Assumptions)

    @property
    def steps(self) -> int:
        return len(self.conditions) * self.repeats * self.generations

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.speeches < self.agents:
            raise ValueError(f"speeches: give {self.agents} or more, so that every agent speaks")
        if len(set(map(fold_name, self.conditions))) < len(self.conditions):
            raise ValueError("conditions: two of the names look alike")
        lists = [each.models or self.models for each in self.conditions.values()]
        if max(map(len, lists)) > self.agents:
            raise ValueError(f"models: there are more than the {self.agents} agents could use")
        used = {model for models in lists for model in models}
        for model in sorted(self.prices.keys() - used):
            raise ValueError(f"prices: no condition uses {model!r}")
        for model in sorted(used - self.prices.keys() if self.prices else ()):
            raise ValueError(f"prices: give one for {model!r} too, or none at all")
        if self.steps > MAX_GENERATIONS or self.steps * self.speeches > MAX_CALLS:
            raise ValueError(
                f"This is {self.steps:,} generations and {self.steps * self.speeches:,} speeches "
                f"in all. A study has {MAX_GENERATIONS:,} and {MAX_CALLS:,} at most."
            )
        return self


def read_study(source: bytes | str) -> StudyFile:
    if len(source) > MAX_BYTES:
        raise TooLarge("A study file may be 64 KiB at most.")
    return parse(StudyFile, read_yaml(source))


def write_study(file: StudyFile) -> str:
    return write_yaml(file.model_dump(mode="json", exclude_unset=True, exclude_none=True))
