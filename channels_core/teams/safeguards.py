"""The team file's `gate`, `approvals`, `budgets` and `loops` sections."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, model_validator

from channels_core import clock
from channels_core.i18n import Sentence
from channels_core.paths import check_pattern
from channels_core.validation import AnyCase, Cleaned, Duration, FileSection, Text


def format_decimal(amount: Decimal) -> str:
    """Without an exponent or trailing zeros."""
    return f"{amount.normalize():f}"


def _off(value: Any) -> Any:
    return 0 if str(value).lower() in ("off", "false") else value


OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
PathPattern = Annotated[str, Cleaned, AfterValidator(check_pattern)]
ShortText = Annotated[str, Field(min_length=1, max_length=200), Cleaned]
Money = Annotated[
    Decimal,
    Field(ge=0, le=10**9),
    # Twelve places keep any price per token, and drop the noise of a client's floats.
    AfterValidator(lambda amount: abs(round(amount, 12))),
    PlainSerializer(format_decimal),
]
Period = Annotated[Literal["total", "day", "month"], AnyCase]


class GateRules(FileSection):
    tripwire: bool = True
    read_only_tools: Annotated[list[ShortText], OneOrMore] = []


class ApprovalRule(FileSection):
    tool: ShortText | None = None
    input: ShortText | dict[Text, ShortText] | None = None
    paths: Annotated[list[PathPattern], OneOrMore] = []
    agents: Annotated[list[Text], OneOrMore] = []
    why: Annotated[str, Field(max_length=200), Cleaned] = ""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.tool or self.input or self.paths):
            raise ValueError(
                Sentence("a rule needs a tool, an input or paths; `tool: '*'` fits every call")
            )
        return self


class Approvals(FileSection):
    timeout: Duration = 30 * clock.MINUTE
    rules: Annotated[list[ApprovalRule], Field(max_length=200)] = []


class Budget(FileSection):
    tokens: Annotated[int, Field(ge=0, le=10**15)] | None = None
    money: Money | None = None
    per: Period = "total"

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.tokens is None and self.money is None:
            raise ValueError(Sentence("a budget needs tokens, money or both"))
        return self


class Budgets(FileSection):
    currency: Annotated[str, Field(pattern=r"^\w{1,10}$")] = "USD"
    team: Budget | None = None
    each_agent: Budget | None = None
    agents: dict[Text, Budget] = {}

    def of(self, subject: str) -> Budget | None:
        """An agent's budget, or with no name the team's."""
        return self.agents.get(subject, self.each_agent) if subject else self.team


class LoopRules(FileSection):
    repeats: Annotated[int, Field(ge=0, le=10**6), BeforeValidator(_off)] = 12
    chain: Annotated[int, Field(ge=0, le=10**6), BeforeValidator(_off)] = 200
