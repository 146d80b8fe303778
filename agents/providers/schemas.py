"""What goes to a model and what comes back, whoever serves it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from channels_core import clock
from channels_core.text import clean

_MAX_DEPTH = 32
_MAX_TOKENS = 10**9

ToolResult = Mapping[str, object]  # for a hosted agent it has a "status", and often a "detail"


class Function(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema


class FunctionCall(NamedTuple):
    id: str | None
    name: str
    arguments: Any  # as the model wrote them, so not always keys and values


class Tokens(NamedTuple):
    """None where the server did not say. Thinking is not counted in `output`."""

    input: int | None = None
    output: int | None = None
    thinking: int | None = None

    @classmethod
    def reported(cls, *counts: Any) -> "Tokens":
        """A figure that cannot be a count is left out, rather than costing the reply."""
        return cls(*(n if type(n) is int and 0 <= n <= _MAX_TOKENS else None for n in counts))

    @property
    def total(self) -> int | None:
        return None if self == Tokens() else sum(count or 0 for count in self)


class Reply(NamedTuple):
    text: str
    calls: list[FunctionCall]
    native: dict[str, Any]  # to be sent back as it is: it holds the thought signatures
    tokens: Tokens = Tokens()
    served_by: str = ""  # the model that really replied, if the server names it


class Exchange(NamedTuple):
    """An earlier request, its reply, and one result for each of the reply's calls."""

    text: str
    reply: Reply
    results: list[ToolResult]


class Prompt(NamedTuple):
    instructions: str
    text: str
    earlier: Sequence[Exchange] = ()
    functions: Sequence[Function] = ()
    timeout: int = 3 * clock.MINUTE


def sanitize_json(value: Any, depth: int = 0) -> Any:
    """Foreign JSON, without what a database cannot hold."""
    if isinstance(value, str):
        return clean(value)
    if depth > _MAX_DEPTH or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, dict):
        return {clean(key): sanitize_json(item, depth + 1) for key, item in value.items()}
    return [sanitize_json(item, depth + 1) for item in value] if isinstance(value, list) else value
