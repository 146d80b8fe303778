"""A Claude Code team folder: `config.json`, and `inboxes/NAME.json` for each recipient."""

from typing import Any

from pydantic import Field

from audit.transcripts.files import File
from audit.transcripts.transcript import (
    STARTING_PROMPT,
    ForeignModel,
    Line,
    Timestamp,
    Transcript,
    agent_member,
    list_speakers,
    metadata_notes,
    to_milliseconds,
)
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.text import quoted
from channels_core.validation import parse, read_json
from channels_core.vocabulary import Kind, MemberType

CONFIG = "config.json"
_LEAD = "team-lead"
_NON_AGENTS = {"user": MemberType.HUMAN, "system": MemberType.SYSTEM}


class Teammate(ForeignModel):
    name: str
    id: str = Field("", alias="agentId")
    prompt: str = ""
    joined_at: Timestamp | None = Field(None, alias="joinedAt")


class Config(ForeignModel):
    members: list[Teammate]
    lead_id: str = Field("", alias="leadAgentId")


class InboxItem(ForeignModel):
    sender: str = Field(alias="from", min_length=1)
    text: str
    timestamp: Timestamp | None = None


def is_inbox_item(item: dict[str, Any]) -> bool:
    return {"from", "text"} <= item.keys()


def read_claude_team(files: list[File]) -> Transcript:
    config, notes, messages = None, [], []
    for file in files:
        document, *more = file.documents()
        if more:
            name = quoted(file.name)
            raise Invalid(Sentence("%(file)s has more than one JSON value.", file=name))
        if isinstance(document, list):
            owner = file.name.rpartition(".")[0] or file.name
            for number, item in enumerate(document, 1):
                parsed = parse(InboxItem, item, f"{file.name}, entry {number}")
                messages.append(_inbox_line(parsed, owner))
        elif file.name.lower() == CONFIG:
            if config:
                raise Invalid(
                    Sentence("This holds more than one team. Import one team's folder at a time.")
                )
            config = parse(Config, document, CONFIG)
            notes += metadata_notes(document, CONFIG)
        else:
            notes += metadata_notes({file.name: document}, "other file")
    if not config and not messages:
        raise Invalid(
            Sentence(
                "This is not a Claude Code team folder: it has no config.json and no inbox. "
                "Import other transcripts one file at a time."
            )
        )
    teammates = config.members if config else []
    lead = next((m.name for m in teammates if config and m.id and m.id == config.lead_id), _LEAD)
    members = {mate.name: agent_member() for mate in teammates}
    # A teammate that has shut down is gone from the config, but not from the inboxes.
    for name in (name for line in messages for name in (line.sender, line.recipient)):
        members.setdefault(name, {"type": _NON_AGENTS.get(name, MemberType.AGENT)})
    if lead in members:
        for name, member in members.items():
            if name != lead and member["type"] is MemberType.AGENT:
                member["supervisor"] = lead
    prompts = [
        Line("", m.name, m.prompt, STARTING_PROMPT, True, at=to_milliseconds(m.joined_at))
        for m in teammates
        if m.prompt
    ]
    lines = notes + sorted(prompts + messages, key=lambda line: line.at or 0)
    return Transcript("claude-code-team", len(messages), lines, members, list_speakers(messages))


def _inbox_line(item: InboxItem, owner: str) -> Line:
    line = Line(item.sender, owner, item.text, at=to_milliseconds(item.timestamp), extra=item.extra)
    if control := _control_type(item.text):
        line.label = f"control: {control}"
        if control == "task_assignment":
            line.kind = Kind.INSTRUCTION
        elif item.sender != "system":
            line.kind = Kind.REQUEST if control.endswith("_request") else Kind.INFO
    return line


def _control_type(text: str) -> str:
    """The protocol's own messages are JSON inside the text."""
    try:
        found = read_json(text).get("type") if text.startswith("{") else None
    except Invalid:
        return ""
    return found if isinstance(found, str) and found.isidentifier() and len(found) < 50 else ""
