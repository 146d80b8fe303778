"""Detecting a transcript's format from its content."""

from typing import Any

from audit.export_format import FORMAT
from audit.transcripts.files import File
from audit.transcripts.formats import autogen, claude_team, fivewire_export, spans
from audit.transcripts.transcript import Transcript
from channels_core.errors import Invalid, TooLarge
from channels_core.i18n import Sentence
from channels_core.text import quoted

MAX_ENTRIES = 100_000
MAX_MEMBERS = 1000
_LIST_KEYS = ("history", "chat_history", "messages", "spans")
# The formats that are one list of entries, in the order in which they are tried.
_LIST_FORMATS = (
    (spans.is_span_list, spans.read_spans),
    (autogen.is_agentchat, autogen.read_agentchat),
    (autogen.is_magentic_one, autogen.read_magentic_one),
    (autogen.is_ag2, autogen.read_ag2),
)


def read_transcript(files: list[File]) -> Transcript:
    transcript = _detect_and_read(files)
    if len(transcript.members) > MAX_MEMBERS:
        most = f"{MAX_MEMBERS:,}"
        raise TooLarge(Sentence("An import may have %(most)s speakers at most.", most=most))
    _check_entry_count(transcript.entries)
    return transcript


def _detect_and_read(files: list[File]) -> Transcript:
    if len(files) > 1 or files[0].name.lower() == claude_team.CONFIG:
        return claude_team.read_claude_team(files)
    [file] = files
    documents = file.documents()
    first = documents[0]
    if isinstance(first, dict) and first.get("format") == FORMAT:
        _check_entry_count(len(documents) - 2)
        return fivewire_export.read_export(file.text())
    items, metadata = _unwrap(documents)
    _check_entry_count(len(items))
    if not items:
        raise Invalid(Sentence("%(file)s holds no messages or spans.", file=quoted(file.name)))
    if isinstance(items[0], dict):
        if claude_team.is_inbox_item(items[0]):
            return claude_team.read_claude_team(files)
        for matches, read in _LIST_FORMATS:
            if matches(items):
                return read(items, metadata)
    raise Invalid(
        Sentence(
            "%(file)s is in no known format. These can be imported: a Claude Code team "
            "folder, an AG2 or Magentic-One history, agent spans, or a Fivewire export in "
            "JSON Lines.",
            file=quoted(file.name),
        )
    )


def _unwrap(documents: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    """The list of entries, and the metadata around it."""
    if len(documents) == 1 and isinstance(whole := documents[0], dict):
        for key in _LIST_KEYS:
            if isinstance(whole.get(key), list):
                return whole[key], {name: value for name, value in whole.items() if name != key}
    return [item for each in documents for item in (each if isinstance(each, list) else [each])], {}


def _check_entry_count(entries: int) -> None:
    if entries > MAX_ENTRIES:
        most = f"{MAX_ENTRIES:,}"
        raise TooLarge(Sentence("An import may have %(most)s entries at most.", most=most))
