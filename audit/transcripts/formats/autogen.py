"""The chat histories of the AutoGen family: AG2, Magentic-One and AgentChat."""

from typing import Any

from audit.transcripts.transcript import (
    ForeignModel,
    Line,
    Members,
    Timestamp,
    Transcript,
    agent_member,
    as_text,
    list_speakers,
    metadata_notes,
    to_milliseconds,
)
from channels_core.validation import Model, parse
from channels_core.vocabulary import Kind, MemberType

_USER, _ORCHESTRATOR = "user", "MagenticOneOrchestrator"


class RoleMessage(ForeignModel):
    role: str
    name: str | None = None
    content: Any = None


class AgentChatMessage(ForeignModel):
    source: str
    content: Any = None
    type: str = "TextMessage"
    target: str = ""
    created_at: Timestamp | None = None


def is_ag2(items: list[Any]) -> bool:
    return "role" in items[0]


def read_ag2(items: list[Any], metadata: dict[str, Any]) -> Transcript:
    """An AG2 (AutoGen 0.2) group chat of `{name, role, content}`."""
    lines = [_ag2_line(message) for message in _parse_all(RoleMessage, items)]
    _assign_group_chat_recipients(lines)
    # The role "user" is only the other side of a model's conversation, so nobody is a human.
    members = {name: agent_member() for name in list_speakers(lines)}
    return _transcript(_format_name("ag2", metadata), lines, members, metadata)


def _ag2_line(message: RoleMessage) -> Line:
    body, extra = as_text(message.content), {"role": message.role} | message.extra
    line = Line(message.name or message.role, "", body, "group chat", extra=extra)
    if message.role == "system":
        line.label, line.is_note = "system prompt", True
    elif message.role in ("tool", "function"):
        line.label = "tool result"
    elif not body and (calls := extra.get("tool_calls") or extra.get("function_call")):
        line.label, line.body = "tool call", as_text(calls)
    return line


def is_magentic_one(items: list[Any]) -> bool:
    roles = [str(item.get("role")) for item in items if isinstance(item, dict)]
    return "role" in items[0] and any(_is_orchestrator(*_split_role(role)) for role in roles)


def read_magentic_one(items: list[Any], metadata: dict[str, Any]) -> Transcript:
    """A log whose roles read "Orchestrator (thought)" or "Orchestrator (-> Coder)"."""
    messages = _parse_all(RoleMessage, items)
    roles = [_split_role(message.role) for message in messages]
    lead = next(speaker for speaker, remark in roles if _is_orchestrator(speaker, remark))
    human = next((speaker for speaker, _ in roles if speaker.lower() in ("human", _USER)), None)
    lines, has_goal = [], False
    for message, (speaker, remark) in zip(messages, roles, strict=True):
        extra = message.extra | ({"name": message.name} if message.name else {})
        line = Line(speaker, lead, as_text(message.content), extra=extra)
        if remark.startswith("->"):
            line.recipient, line.kind = remark[2:].strip(), Kind.INSTRUCTION
        elif remark or speaker == lead:
            line.recipient, line.label, line.is_note = "", remark or "unaddressed", True
        elif speaker == human and not has_goal:
            line.kind, has_goal = Kind.GOAL, True
        lines.append(line)
    names = [name for line in lines for name in (line.sender, line.recipient) if name]
    members = _hierarchy(names, lead, human)
    return _transcript(_format_name("magentic-one", metadata), lines, members, metadata)


def _split_role(role: str) -> tuple[str, str]:
    speaker, _, remark = role.partition(" (")
    return speaker.strip(), remark.strip().removesuffix(")")


def _is_orchestrator(speaker: str, remark: str) -> bool:
    return speaker == "Orchestrator" or remark == "thought" or remark.startswith("->")


def is_agentchat(items: list[Any]) -> bool:
    return "source" in items[0] and "content" in items[0]


def read_agentchat(items: list[Any], metadata: dict[str, Any]) -> Transcript:
    """Messages of `{source, type, content}`, which is also how today's Magentic-One saves them."""
    lines = [_agentchat_line(message) for message in _parse_all(AgentChatMessage, items)]
    speakers = list_speakers(lines)
    lead = _ORCHESTRATOR if _ORCHESTRATOR in speakers else None
    human = _USER if _USER in speakers else None
    for line in lines:
        if lead and not line.is_note and line.sender != lead:
            line.recipient = line.recipient or lead
    _assign_group_chat_recipients(lines)
    if lines[0].sender == human:
        lines[0].kind = Kind.GOAL
    recipients = [line.recipient for line in lines if line.recipient]
    members = _hierarchy(speakers + recipients, lead, human)
    return _transcript("magentic-one" if lead else "autogen-agentchat", lines, members, metadata)


def _agentchat_line(message: AgentChatMessage) -> Line:
    at, is_event = to_milliseconds(message.created_at), message.type.endswith("Event")
    label = "group chat" if message.type == "TextMessage" else message.type
    line = Line(message.source, message.target, as_text(message.content), label, is_event, at=at)
    line.extra = message.extra
    if message.type == "HandoffMessage" and message.target != _USER != message.source:
        line.kind = Kind.HANDOFF
    return line


def _parse_all(model: type[Model], items: list[Any]) -> list[Model]:
    return [parse(model, item, f"entry {number}") for number, item in enumerate(items, 1)]


def _assign_group_chat_recipients(lines: list[Line]) -> None:
    """Everyone heard each message, but it is stored once, addressed to the next speaker."""
    messages = [line for line in lines if not line.is_note]
    for ordered in (messages[::-1], messages):  # the last one goes to the speaker before it
        other = latest = ""
        for line in ordered:
            if line.sender != latest:
                other, latest = latest, line.sender
            line.recipient = line.recipient or other
    for line in messages:
        line.is_note = not line.recipient


def _hierarchy(names: list[str], lead: str | None, human: str | None) -> Members:
    """The human supervises the lead, and the lead the rest."""
    members = {name: agent_member(human if lead in (None, name) else lead) for name in names}
    if human:
        members[human] = {"type": MemberType.HUMAN}
    return members


def _format_name(name: str, metadata: dict[str, Any]) -> str:
    """The Who&When data set wraps a history in its annotations."""
    return f"who-and-when/{name}" if metadata.keys() & {"question_ID", "mistake_agent"} else name


def _transcript(
    format: str, lines: list[Line], members: Members, metadata: dict[str, Any]
) -> Transcript:
    notes = metadata_notes(metadata)
    return Transcript(format, len(lines), notes + lines, members, list_speakers(lines))
