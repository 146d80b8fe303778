"""Requests and results for runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from agents.models import Pattern
from agents.providers.catalogue import DEFAULT_MODEL
from agents.providers.schemas import ToolResult
from channels_core.schemas import ChannelMessage
from channels_core.teams.safeguards import ShortText
from channels_core.validation import AnyCase, Cleaned, Strict

MAX_AGENTS = 26
MAX_TURNS = 10_000
DEFAULT_TURNS = 40

Paragraphs = Annotated[str, Field(max_length=4000), Cleaned]
Count = Annotated[int, Field(strict=True, ge=1, le=MAX_TURNS)]


class NewRun(Strict):
    goal: Annotated[str, Field(max_length=32_000), Cleaned]
    pattern: Annotated[Pattern, AnyCase]
    agents: Annotated[int, Field(strict=True)] | list[ShortText] = Field(
        description="Members' names, or how many members to create for this run."
    )
    model: ShortText | None = Field(None, description=f"{DEFAULT_MODEL}, or SERVER:MODEL.")
    max_turns: Count | None = Field(
        None, description=f"A safety stop; {DEFAULT_TURNS} if left out."
    )
    models: list[ShortText] = Field([], description="One for each agent, instead of `model`.")
    roles: list[Paragraphs] = Field([], description="One for each agent; all are told them.")
    personas: list[Paragraphs] = Field([], description="One for each agent; only it is told.")
    constraints: Paragraphs = Field("", description="Real-world limits that the result must keep.")
    context: Annotated[str, Field(max_length=100_000), Cleaned] = Field(
        "", description="Background for every agent. It carries no authority."
    )
    speeches: Count | None = Field(None, description="End a roundtable after this many.")
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**53)] | None = None
    tools: list[ShortText] = Field([], max_length=20, description="MCP servers from hosted.yaml.")
    memory: Annotated[int, Field(strict=True, ge=1000, le=2_000_000)] = Field(
        120_000, description="Characters of earlier turns and new messages in a prompt."
    )
    label: Annotated[str, Field(max_length=200), Cleaned] = ""
    key: ShortText | None = Field(None, description="The same key again returns the same run.")

    @field_validator("agents", mode="wrap")
    @classmethod
    def _names_or_count(cls, given: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            agents = check(given)
        except ValueError:
            raise ValueError("give a number, or a list of members' names") from None
        if not 2 <= (agents if isinstance(agents, int) else len(agents)) <= MAX_AGENTS:
            raise ValueError(f"a run has from 2 to {MAX_AGENTS} agents")
        if isinstance(agents, list) and len(set(agents)) < len(agents):
            raise ValueError("a name is given twice")
        return agents

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if not self.goal.strip():
            raise ValueError("goal: say what the agents are to do")
        for name in ("models", "roles", "personas"):
            if len(getattr(self, name)) not in (0, self.size):
                raise ValueError(f"{name}: give one for each of the {self.size} agents, or none")
        if self.model and self.models:
            raise ValueError("models: give either this or model")
        if self.speeches and self.pattern is not Pattern.ROUNDTABLE:
            raise ValueError("speeches: only a roundtable counts them")
        if self.speeches and self.turn_limit < self.speeches:
            raise ValueError("speeches: max_turns would stop the run before that many")
        return self

    @property
    def size(self) -> int:
        return self.agents if isinstance(self.agents, int) else len(self.agents)

    @property
    def turn_limit(self) -> int:
        return self.max_turns or min(max(DEFAULT_TURNS, 3 * (self.speeches or 0)), MAX_TURNS)

    @property
    def model_of_each(self) -> list[str]:
        return self.models or [self.model or DEFAULT_MODEL] * self.size


class PageQuery(Strict):
    before: int | None = Field(None, ge=1, lt=2**63)
    limit: int = Field(100, ge=1, le=1000)


class MessageQuery(Strict):
    before: int | None = Field(None, ge=1, lt=2**63, description="Only messages below this seq.")
    after: int | None = Field(None, ge=0, lt=2**63, description="Only messages above this seq.")
    limit: int = Field(1000, ge=1, le=1000)
    refused: bool = Field(False, description="Also list what was refused.")


class TurnQuery(Strict):
    after: int = Field(0, ge=0, lt=2**31, description="Only calls above this number.")
    limit: int = Field(1000, ge=1, le=1000)


@dataclass
class RunStarted:
    id: int


@dataclass
class RunSummary:
    id: int
    status: Annotated[str, Field(description="running, paused, ended, turn_limit or halted.")]
    reason: str
    goal: str
    label: str
    pattern: Pattern
    turns: Annotated[int, Field(description="Failed ones included.")]
    failed_turns: int
    failure_rate: float
    max_turns: int
    speeches: int
    tokens: int | None
    started_by: str
    started_at: int
    finished_at: Annotated[int | None, Field(description="Null while it can still go on.")]


@dataclass
class Runs:
    runs: list[RunSummary]


@dataclass
class RunNote:
    id: int
    text: str
    wordings: list[str]
    authors: list[str]
    sources: list[int]


@dataclass
class RunAgent:
    name: str
    model: str
    served_by: list[str]
    role: str
    working_on: str
    decision: str | None


@dataclass
class RunDetail(RunSummary):
    messages: Annotated[
        list[ChannelMessage], Field(description="Newest first; with `after`, oldest first.")
    ]
    notes: list[RunNote]
    agents: list[RunAgent]
    settings: Mapping[str, object]
    path: Annotated[list[str] | None, Field(description="In a handoff, each holder in order.")]


@dataclass
class TurnSummary:
    number: int
    agent: str
    status: str
    cause: str | None
    detail: str
    started_at: int
    took: int | None
    tokens: dict[str, int | None]
    served_by: str | None
    sent: list[int]


@dataclass
class Turns:
    turns: list[TurnSummary]


@dataclass
class TurnReply:
    text: str
    calls: list[dict[str, Any]]


@dataclass
class EarlierTurn:
    text: str
    reply: TurnReply
    results: list[ToolResult]


@dataclass
class TurnPrompt:
    instructions: str
    earlier: list[EarlierTurn]
    text: str
    functions: list[dict[str, Any]]


@dataclass
class TurnDetail(TurnSummary):
    prompt: TurnPrompt
    reply: TurnReply | None
    results: list[ToolResult]
