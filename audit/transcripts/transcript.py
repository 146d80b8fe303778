"""The common form into which every transcript format is read."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Required, TypedDict

from pydantic import AfterValidator, BaseModel, ConfigDict

from channels_core.rules import RuleDecision
from channels_core.vocabulary import MemberType

NOTE_RECORD = "import.note"  # holds what is not a message
FIELDS_RECORD = "import.fields"  # an entry's extra fields, in a body so that they can be redacted
STARTING_PROMPT = "starting prompt"


class MemberData(TypedDict, total=False):
    """A member as a team file gives it, before validation."""

    type: Required[str]
    role: str
    supervisor: str | None
    peers: list[str]
    collaborators: list[str]


Members = dict[str, MemberData]


@dataclass(slots=True)
class Line:
    """A message, or a note: a thought, a span, or anything else that has no recipient."""

    sender: str  # empty for the file's metadata
    recipient: str
    body: str
    label: str = ""  # what the file says it is
    is_note: bool = False
    kind: str | None = None  # None if the file does not say; it is then inferred from the route
    at: int | None = None
    key: object = None  # what `reply_to` and `cites` refer to
    reply_to: object = None
    cites: object = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    decision: RuleDecision | None = None  # only a Fivewire export has one
    released_by: str = ""
    redacted: bool = False


@dataclass
class Transcript:
    format: str
    entries: int  # as the format counts them: history items, inbox items, spans or log entries
    lines: list[Line]
    members: Members  # under the file's own names
    speakers: list[str]
    rules: Mapping[str, object] = field(default_factory=dict)


class ForeignModel(BaseModel):
    """Part of another product's format. Unknown fields are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @property
    def extra(self) -> dict[str, Any]:
        return self.model_extra or {}


Timestamp = Annotated[datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC))]


def to_milliseconds(at: datetime | None) -> int | None:
    return round(at.timestamp() * 1000) if at else None


def as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, indent=1)


def metadata_notes(fields: Mapping[str, Any], label: str = "file details") -> list[Line]:
    return [Line("", "", as_text(fields), label, is_note=True)] if fields else []


def list_speakers(lines: list[Line]) -> list[str]:
    return sorted({line.sender for line in lines if line.sender})


def agent_member(supervisor: str | None = None) -> MemberData:
    return {"type": MemberType.AGENT, "supervisor": supervisor or None}
