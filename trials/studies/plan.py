"""The effective settings of a study file.

Generations are run from these and never from the file's own, so two conditions that compare as
different here really are run differently.
"""

import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations, cycle, islice
from typing import NamedTuple

from agents.models import Pattern
from agents.schemas import NewRun
from channels_core.errors import Invalid
from channels_core.teams.spec import fold_name
from channels_core.validation import parse
from trials.studies.studyfile import Artefacts, Condition, Evolution, StudyFile
from trials.verdicts import Registration

_DEFAULT_ARTEFACTS = 5  # unless there are requirements to pick the best by


@dataclass(frozen=True)
class ConditionSettings:
    """Whatever could have no effect is zero or empty."""

    models: tuple[str, ...]  # one for each seat
    speakers: int
    characters: int
    artefacts: int
    artefact_characters: int
    requirements: tuple[str, ...]
    crossover: float
    mutation: float
    fitness: dict[str, float]  # they add up to 1

    @property
    def inherits(self) -> bool:
        return bool(self.speakers or self.artefacts)

    @property
    def seats_by_model(self) -> dict[str, int]:
        return dict(Counter(self.models))

    def normalized(self) -> "ConditionSettings":
        """Without what differs only in order or spelling."""
        models = (name.removeprefix("gemini:").removeprefix("models/") for name in self.models)
        requirements = tuple(sorted(map(fold_name, self.requirements)))
        return replace(self, models=tuple(sorted(models)), requirements=requirements)


class StepPosition(NamedTuple):
    condition: str
    repeat: int  # from 1
    generation: int  # from 1

    def __str__(self) -> str:
        return f"generation {self.generation} of {self.condition}, repeat {self.repeat}"


@dataclass(frozen=True)
class StudyPlan:
    file: StudyFile
    conditions: dict[str, ConditionSettings]
    traits: dict[str, list[str]]

    @property
    def societies(self) -> int:
        return len(self.conditions) * self.file.repeats

    @property
    def control(self) -> str | None:
        """The first condition that inherits nothing, if there is another to compare with it."""
        bare = (name for name, settings in self.conditions.items() if not settings.inherits)
        return next(bare, None) if len(self.conditions) > 1 else None

    def position(self, step: int) -> StepPosition:
        """The societies advance in lockstep, so that model drift favours no condition."""
        generation, society = divmod(step, self.societies)
        repeat, condition = divmod(society, len(self.conditions))
        return StepPosition(list(self.conditions)[condition], repeat + 1, generation + 1)

    def rng(self, position: StepPosition, purpose: str) -> random.Random:
        """The same in every condition, so that they differ by their settings alone."""
        return random.Random(f"{self.file.seed} {position.repeat} {position.generation} {purpose}")

    def new_run(self, position: StepPosition, agents: list[str], personas: list[str]) -> NewRun:
        settings = self.conditions[position.condition]
        wanted = "".join(f"\n- {phrase}" for phrase in settings.requirements)
        options = {
            "goal": self.file.goal,
            "pattern": Pattern.ROUNDTABLE,
            "agents": agents,
            "models": settings.models,
            "speeches": self.file.speeches,
            "personas": personas,
            "constraints": wanted and f"A saved note should contain each of these:{wanted}",
            "seed": self.rng(position, "first speaker").getrandbits(31),
            "label": f"{self.file.study}: {position}",
        }
        return parse(NewRun, options)


def build_plan(file: StudyFile) -> StudyPlan:
    traits = {name: list(dict.fromkeys(values)) for name, values in sorted(file.personas.items())}
    varies = any(len(values) > 1 for values in traits.values())
    conditions = {name: _resolve(file, each, varies) for name, each in file.conditions.items()}
    require_distinct({name: settings.normalized() for name, settings in conditions.items()})
    return StudyPlan(file, conditions, traits)


def sealed_plan(sealed: Registration) -> StudyPlan:
    return build_plan(parse(StudyFile, sealed.terms | {"criteria": sealed.criteria}))


def _resolve(file: StudyFile, given: Condition, personas_vary: bool) -> ConditionSettings:
    excerpts = (0, 0)
    if given.excerpts and given.excerpts.speakers and given.excerpts.characters:
        excerpts = (min(given.excerpts.speakers, file.agents), given.excerpts.characters)
    saved = given.artefacts or Artefacts(count=_DEFAULT_ARTEFACTS if any(excerpts) else 0)
    requirements = tuple({fold_name(phrase): phrase for phrase in saved.requirements}.values())
    count = (1 if requirements else _DEFAULT_ARTEFACTS) if saved.count is None else saved.count
    length = saved.characters
    if not (count and length):
        count, length, requirements = 0, 0, ()
    evolution = given.evolution or file.evolution or Evolution()
    crossover, mutation = (evolution.crossover, evolution.mutation) if personas_vary else (0, 0)
    weights = {name: weight for name, weight in evolution.fitness if weight and crossover}
    fitness = {name: round(weight / sum(weights.values()), 9) for name, weight in weights.items()}
    models = tuple(islice(cycle(given.models or file.models), file.agents))
    return ConditionSettings(
        models, *excerpts, count, length, requirements, crossover, mutation, fitness
    )


def require_distinct(effective_settings: Mapping[str, object]) -> None:
    """Two conditions that would run the same way can only differ by chance."""
    for (one, its), (other, others) in combinations(effective_settings.items(), 2):
        if its == others:
            raise Invalid(f"The conditions {one!r} and {other!r} have the same effective settings.")
