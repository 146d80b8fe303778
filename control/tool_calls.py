"""A tool call as the gate sees it, and why one may be denied."""

from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import Field, field_validator

from channels_core.teams.safeguards import GateRules, ShortText
from channels_core.validation import Cleaned, Seq, Strict

MAX_DEPTH = 64
MAX_VALUES = 100_000
MAX_PATH_CHARACTERS = 256 * 1024
# Lower case. Any other tool counts as an edit of the paths that it names.
_READ_ONLY = frozenset(
    {"read", "glob", "grep", "ls", "lsp", "notebookread", "webfetch", "websearch"}  # Claude Code
    | {"read_file", "read_many_files", "list_directory", "grep_search"}  # Gemini CLI
    | {"search_file_content", "web_fetch", "google_web_search"}
    | {"view_image", "list_dir", "grep_files", "web_search"}  # Codex
)


class Cause(StrEnum):
    PAUSED = "paused"
    BUDGET = "budget"
    TRIPWIRE = "tripwire"
    LEASE = "lease"
    APPROVAL = "approval"
    DECLINED = "declined"


class Decision(NamedTuple):
    cause: Cause | None  # None allows the call
    reason: str
    approval: int | None = None


class ToolCall(Strict):
    tool: ShortText
    input: Any = None
    paths: (
        Annotated[list[Annotated[str, Field(max_length=4096), Cleaned]], Field(max_length=1000)]
        | None
    ) = Field(None, description="The files that it touches, relative to the project.")
    names: list[ShortText] = Field([], max_length=100, description="The named resources it uses.")
    leases: list[Seq] = Field([], max_length=500, description="Deny unless these are still held.")
    wait: float = Field(0, ge=0, le=3600, description="Seconds to wait for a resume or approval.")
    peek: bool = Field(False, description="Do not count the returned messages as delivered.")
    through_mail: bool = Field(False, description="Keep waiting although a message has come.")

    @field_validator("input")
    @classmethod
    def _small_enough(cls, value: Any) -> Any:
        level, count = [value], 0
        for _ in range(MAX_DEPTH):
            count += sum(len(item) for item in level if isinstance(item, list | dict))
            if count > MAX_VALUES:
                raise ValueError(f"it may hold {MAX_VALUES:,} values at most")
            level = [child for item in level for child in _children(item)]
            if not level:
                return value
        raise ValueError(f"it may be nested {MAX_DEPTH} deep at most")

    @field_validator("paths")
    @classmethod
    def _short_enough(cls, paths: list[str] | None) -> list[str] | None:
        if sum(map(len, paths or ())) > MAX_PATH_CHARACTERS:
            raise ValueError(f"together they may have {MAX_PATH_CHARACTERS:,} characters at most")
        return paths

    @cached_property
    def texts(self) -> list[str]:
        return texts_in(self.input)

    def edits(self, rules: GateRules) -> bool:
        tool = self.tool.lower()
        return tool not in _READ_ONLY and tool not in map(str.lower, rules.read_only_tools)


def texts_in(value: Any) -> list[str]:
    """Every value in some JSON as text. A list of strings is one text, as it may be a command."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return [" ".join(value)]
    if isinstance(value, list | dict):
        return [text for child in _children(value) for text in texts_in(child)]
    return [] if value is None else [str(value)]


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []
