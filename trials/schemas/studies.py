"""Requests and results of studies."""

from dataclasses import dataclass
from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from channels_core.teams.safeguards import ShortText
from channels_core.validation import Strict, Text
from trials.judge.results import JudgeReport
from trials.studies.personas import Persona
from trials.studies.plan import ConditionSettings


class StudySource(Strict):
    file: Text = Field(description="The study file's YAML.")


class NewStudy(StudySource):
    key: ShortText | None = Field(None, description="The same key again returns the same study.")


@dataclass
class StudyEstimate:
    name: str
    generations: int
    calls: int
    input_tokens: int
    output_tokens: int
    money: float | None
    assumes: dict[str, float]
    control: str | None
    conditions: dict[str, ConditionSettings]
    warnings: list[str]


class StudySummary(TypedDict):
    id: int
    name: str
    status: Annotated[str, Field(description="running, paused, halted or ended.")]
    reason: str
    done: Annotated[int, Field(description="Generations, in all conditions and repeats together.")]
    planned: int
    turns: int
    failed_turns: int
    failure_rate: float
    tokens: int | None
    started_by: str
    started_at: int
    finished_at: Annotated[int | None, Field(description="Null while it can still go on.")]


@dataclass
class Studies:
    studies: list[StudySummary]


class StudyGeneration(TypedDict):
    condition: str
    repeat: int
    generation: int
    run: int
    status: str
    speeches: int
    turns: int
    failed_turns: int
    failure_rate: float
    tokens: int | None
    personas: NotRequired[list[Persona]]


class StudyDetail(StudySummary):
    file: Annotated[dict[str, Any], Field(description="As it was sealed, with its defaults.")]
    generations: list[StudyGeneration]


@dataclass
class RegistrationRef:
    seq: int
    hash: str
    at: int
    replaces: int | None


@dataclass
class StudyReport(JudgeReport):
    registration: RegistrationRef
    remarks: list[str]  # what a reader has to know beside the verdict
