"""Telling a transcript's format from its content."""

from typing import Any

from audit.export import FORMAT
from audit.importing.files import File
from audit.importing.formats import ag2, agentchat, claude_team, magentic_one, own_export, spans
from audit.importing.transcript import Transcript
from channels_core.errors import Invalid, TooLarge
from channels_core.i18n import Sentence
from channels_core.text import quoted

MAX_ENTRIES = 100_000
MAX_MEMBERS = 1000
_HISTORY_KEYS = ("history", "chat_history", "messages")


def read_transcript(files: list[File]) -> Transcript:
    transcript = _read(files)
    if len(transcript.members) > MAX_MEMBERS:
        raise TooLarge(
            Sentence("An import may have %(most)s speakers at most.", most=f"{MAX_MEMBERS:,}")
        )
    _refuse_excess(transcript.entries)
    return transcript


def _read(files: list[File]) -> Transcript:
    if len(files) > 1 or files[0].name.lower() == claude_team.CONFIG:
        return claude_team.read(files)
    [file] = files
    documents = file.documents()
    first = documents[0]
    if isinstance(first, dict) and first.get("format") == FORMAT:
        _refuse_excess(len(documents) - 2)
        return own_export.read(file.text())
    items, details = _unwrap(documents)
    _refuse_excess(len(items))
    if not items:
        raise Invalid(Sentence("%(file)s holds no messages or spans.", file=quoted(file.name)))
    if isinstance(items[0], dict):
        if claude_team.is_inbox_item(items[0]):
            return claude_team.read(files)
        for reader in (spans, agentchat, magentic_one, ag2):
            if reader.recognises(items):
                transcript: Transcript = reader.read(items, details)
                return transcript
    raise Invalid(
        Sentence(
            "%(file)s is in no known format. These can be imported: a Claude Code team "
            "folder, an AG2 or Magentic-One history, agent spans, or a Fivewire export in "
            "JSON Lines.",
            file=quoted(file.name),
        )
    )


def _unwrap(documents: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    """The list of entries, and whatever the file says around it."""
    if len(documents) == 1 and isinstance(whole := documents[0], dict):
        for key in (*_HISTORY_KEYS, "spans"):
            if isinstance(whole.get(key), list):
                return whole[key], {name: value for name, value in whole.items() if name != key}
    return [item for each in documents for item in (each if isinstance(each, list) else [each])], {}


def _refuse_excess(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise TooLarge(
            Sentence("An import may have %(most)s entries at most.", most=f"{MAX_ENTRIES:,}")
        )
