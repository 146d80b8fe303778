"""What every format is read into."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict

from channels_core.rules import RuleDecision
from channels_core.vocabulary import MemberType

NOTE = "import.note"  # the kind of record that holds what is not a message
FIELDS = "import.fields"  # an entry's other fields, in a body so that they can be redacted
STARTING_PROMPT = "starting prompt"


@dataclass(slots=True)
class Line:
    """A message, or a note: a thought, a span, or anything else that went to nobody."""

    sender: str  # empty if it is the file's own, such as its settings
    recipient: str
    body: str
    label: str = ""  # what the file says it is
    is_note: bool = False
    kind: str | None = None  # None if the file does not say; the route then suggests one
    at: int | None = None
    key: object = None  # what `reply_to` and `cites` name
    reply_to: object = None
    cites: object = None
    rest: Mapping[str, Any] = field(default_factory=dict)  # its other fields
    ruling: RuleDecision | None = None  # only our own log has one
    released_by: str = ""
    redacted: bool = False


@dataclass
class Transcript:
    format: str
    entries: int  # as the format counts them: history items, inbox items, spans or log entries
    lines: list[Line]
    members: dict[str, dict[str, Any]]  # as in a team file, but under the file's own names
    speakers: list[str]
    rules: dict[str, Any] = field(default_factory=dict)


class Foreign(BaseModel):
    """Part of someone else's format. Fields that we do not know are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @property
    def rest(self) -> dict[str, Any]:
        return self.model_extra or {}


def _assume_utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_assume_utc)]


def milliseconds(moment: datetime | None) -> int | None:
    return round(moment.timestamp() * 1000) if moment else None


def as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, indent=1)


def about_the_file(fields: Mapping[str, Any], label: str = "file details") -> list[Line]:
    return [Line("", "", as_text(fields), label, is_note=True)] if fields else []


def speakers_of(lines: list[Line]) -> list[str]:
    return sorted({line.sender for line in lines if line.sender})


def agent(supervisor: str | None = None) -> dict[str, Any]:
    return {"type": MemberType.AGENT} | ({"supervisor": supervisor} if supervisor else {})


def address_group_chat(lines: list[Line]) -> None:
    """All heard each message, but it is one message: file it with whoever spoke next."""
    said = [line for line in lines if not line.is_note]
    for ordered in (said[::-1], said):  # the last word goes to whoever spoke before
        other = latest = ""
        for line in ordered:
            if line.sender != latest:
                other, latest = latest, line.sender
            line.recipient = line.recipient or other
    for line in said:
        line.is_note = not line.recipient
