"""The `alerts` section of a team file, and when its quiet hours apply."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from alerts.formats.report import Severity
from channels_core import clock
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.teams.spec import TeamSpec, fold_name
from channels_core.text import join_names, quoted
from channels_core.validation import AnyCase, Cleaned, Duration, FileSection, parse


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Word = Annotated[str, Field(min_length=1, max_length=300), Cleaned, BeforeValidator(_as_text)]
Patterns = Annotated[list[Word], Field(min_length=1, max_length=100), BeforeValidator(_as_list)]


class Match(FileSection):
    """Every key that is given must match. A list matches if any of its patterns does."""

    type: Patterns | None = None
    source: Patterns | None = None
    branch: Patterns | None = None
    path: Patterns | None = None
    title: Patterns | None = None
    severity: Annotated[Severity, AnyCase] | None = None  # this or worse
    labels: Annotated[dict[Word, Patterns], Field(max_length=64)] = {}


class Digest(FileSection):
    every: Duration = 15 * clock.MINUTE
    or_count: Annotated[int, Field(ge=1, le=100_000)] | None = None


def _operator(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Chooses the branch itself, so that an error is about the one that was meant."""
    if isinstance(value, dict):
        return Digest.model_validate(value)
    word = str(value).lower()
    if word == "digest":
        return Digest(or_count=50)
    if word not in ("now", "never"):
        raise ValueError(
            Sentence(
                "use now, never, digest or {every, or_count}, not %(value)s", value=quoted(value)
            )
        )
    return validate(word)


class Promote(FileSection):
    count: Annotated[int, Field(ge=2, le=1000)]
    within: Duration


class Rule(FileSection):
    name: Word | None = None
    match: Match = Field(default_factory=Match)
    operator: Annotated[Literal["now", "never"] | Digest | None, WrapValidator(_operator)] = None
    agent: Annotated[Literal["now", "queue", "never"], AnyCase] | None = None
    promote: Promote | None = None
    repeat: Duration | None = None
    escalate_after: Duration | None = None

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.operator or self.agent or self.promote or self.repeat or self.escalate_after):
            raise ValueError(
                Sentence("a rule needs operator, agent, promote, repeat or escalate_after")
            )
        if (self.repeat or self.escalate_after) and not (
            self.promote or self.operator in (None, "now")
        ):
            raise ValueError(
                Sentence("only what reaches the operator at once can repeat or escalate")
            )
        return self


class Owner(FileSection):
    match: Match
    agent: Word


class Inhibition(FileSection):
    cause: Match
    hides: Match
    same: Annotated[list[Word], Field(max_length=20), BeforeValidator(_as_list)] = []


def _time_of_day(value: str) -> str:
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", value):
        raise ValueError(Sentence("%(value)s is not a time such as 22:00", value=quoted(value)))
    return value.zfill(5)


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            Sentence("%(name)s is not a time zone such as Europe/Berlin", name=quoted(name))
        ) from None
    return name


class QuietHours(FileSection):
    start: Annotated[str, AfterValidator(_time_of_day)]
    end: Annotated[str, AfterValidator(_time_of_day)]
    timezone: Annotated[str, AfterValidator(_zone)]

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.start == self.end:
            raise ValueError(Sentence("start and end must differ"))
        return self


class AlertsSection(FileSection):
    rules: Annotated[list[Rule], Field(max_length=500)] = []
    owners: Annotated[list[Owner], Field(max_length=500)] = []
    inhibit: Annotated[list[Inhibition], Field(max_length=50)] | None = None
    quiet_hours: QuietHours | None = None
    storm_after: Annotated[int, Field(ge=1, le=1000)] = 5


def parse_section(data: Any, team: TeamSpec) -> AlertsSection:
    section = parse(AlertsSection, data, "alerts")
    agents = {
        fold_name(name): name for name, member in team.members.items() if member.type == "agent"
    }
    for number, owner in enumerate(section.owners):
        if fold_name(owner.agent) not in agents:
            raise Invalid(
                Sentence(
                    "alerts.owners.%(number)s.agent: no agent is named %(agent)s. Agents: "
                    "%(agents)s.",
                    number=number,
                    agent=quoted(owner.agent),
                    agents=join_names(agents.values()),
                )
            )
        owner.agent = agents[fold_name(owner.agent)]
    return section


def check_alerts_section(data: Any, team: TeamSpec) -> Any:
    """The section is stored as it was typed, so that an export reads like the file."""
    parse_section(data, team)
    return data


def is_quiet(hours: QuietHours | None, at: int) -> bool:
    if hours is None:
        return False
    shown = f"{datetime.fromtimestamp(at // clock.SECOND, ZoneInfo(hours.timezone)):%H:%M}"
    if hours.start < hours.end:
        return hours.start <= shown < hours.end
    return shown >= hours.start or shown < hours.end


def quiet_until(hours: QuietHours | None, at: int) -> int:
    """Walks the wall clock, which stays right in an hour that is skipped or repeated."""
    while is_quiet(hours, at):
        at += clock.MINUTE - at % clock.MINUTE
    return at
