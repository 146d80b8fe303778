"""The functions that a hosted agent can call, as they are declared to its model."""

from typing import Any

from agents.models import Pattern, Run
from agents.providers.schemas import Function
from channels_core.vocabulary import Kind

_TEXT = {"type": "string"}
_SEQ = {"type": "integer"}
_KINDS = [kind.value for kind in Kind if kind not in (Kind.CORRECTION, Kind.EVENT, Kind.HANDOFF)]


def _function(name: str, about: str, required: list[str], **fields: dict[str, Any]) -> Function:
    return Function(name, about, {"type": "object", "properties": fields, "required": required})


def _about(schema: dict[str, Any], description: str) -> dict[str, Any]:
    return schema | {"description": description}


def _many(schema: dict[str, Any], description: str) -> dict[str, Any]:
    return {"type": "array", "items": schema, "description": description}


def _send_message(addressing: str) -> Function:
    return _function(
        "send_message",
        "Say something. The team's rules decide which kinds may go to whom.",
        ["to", "kind", "body"],
        to=_about(_TEXT, addressing),
        kind=_TEXT | {"enum": sorted(_KINDS, key=lambda kind: kind != Kind.INFO)},
        body=_TEXT,
        reply_to=_about(_SEQ, "The seq of the message that this answers."),
        cites=_about(_SEQ, "The seq of a message to you that you pass on, verified."),
    )


_TO_ANYONE = _send_message("A member's name, or @supervisor, @subordinates or @peers.")
_TO_THE_TABLE = _send_message("@peers for everyone at the table, or a human's name.")
_HAND_OFF = _function(
    "hand_off",
    "Give the work to another agent of this run.",
    ["to", "state"],
    to=_about(_TEXT, "One agent's name."),
    state=_about(_TEXT, "All that they need: what is done, and what is left."),
)
_COMMON = [
    _function(
        "save_note",
        "Keep something that was agreed or finished.",
        ["text"],
        text=_TEXT,
        sources=_many(_SEQ, "The seqs of the messages that it comes from."),
    ),
    _function(
        "take_lease",
        "Reserve files or named resources, so that nobody else changes them.",
        [],
        paths=_many(_TEXT, "Files, folders or globs."),
        names=_many(_TEXT, "Such as staging-db."),
    ),
    _function(
        "release_lease", "Release one lease, or all.", [], id=_about(_SEQ, "All if left out.")
    ),
    _function(
        "read_alerts",
        "The firing alerts that you own, in full: the findings behind a summary.",
        [],
        message=_about(_SEQ, "A summary's seq. All of yours if left out."),
        before=_about(_SEQ, "An alert's id, for the next page."),
    ),
    _function(
        "end_turn",
        "End your turn.",
        ["decision"],
        decision=_TEXT | {"enum": ["continue", "end"]},
        working_on=_about(_TEXT, "What you are working on, in a few words."),
    ),
]
BUILT_IN: dict[str, list[Function]] = {
    Pattern.ROUNDTABLE: [_TO_THE_TABLE, *_COMMON],
    Pattern.HANDOFF: [_TO_ANYONE, _HAND_OFF, *_COMMON],
    Pattern.SUPERVISED: [_TO_ANYONE, *_COMMON],
}


def run_functions(run: Run) -> list[Function]:
    tools = [Function(tool["name"], tool["about"], tool["schema"]) for tool in run.tools or ()]
    return BUILT_IN[run.pattern] + tools


def built_in_functions(pattern: str) -> list[Function]:
    return BUILT_IN[pattern]
