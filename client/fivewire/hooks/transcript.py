"""Token usage from a session's transcript, read a few new lines at a time."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

_BYTES_AT_A_TIME = 4 * 1024 * 1024
_CLAUDE_COUNTS = ("input", "cache_creation_input", "cache_read_input", "output")


class TranscriptCursor(TypedDict, total=False):
    path: str
    offset: int
    tokens: int
    reported: int  # the tokens that the server knows of
    last: tuple[object, int]  # the latest request's id, and the tokens counted for it


def read_new_usage(path: str, cursor: TranscriptCursor, *, skip: bool) -> bool:
    """Add new requests to `cursor["tokens"]`. True if Gemini CLI compacted the conversation.

    With `skip`, what a transcript already holds when first seen is history, and is not counted.
    """
    if cursor.get("path") != path:
        cursor["path"], cursor["offset"] = path, 0
        with suppress(OSError):
            cursor["offset"] = Path(path).stat().st_size if skip else 0
    compacted = False
    with suppress(OSError), Path(path).open("rb") as file:
        file.seek(min(cursor["offset"], os.fstat(file.fileno()).st_size))
        for line in file.readlines(_BYTES_AT_A_TIME):
            if not line.endswith(b"\n"):
                break  # still being written
            cursor["offset"] += len(line)
            compacted |= b"<state_snapshot>" in line  # it has no hook that says so
            if b'tokens"' in line:
                # These formats are the CLIs' own and may change. Usage then shows as unknown.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    _count(cursor, *_parse_request(json.loads(line)))
    return compacted


def _parse_request(record: dict[str, Any]) -> tuple[object, int]:
    """A model request's id, and its tokens, cached ones included."""
    if record["type"] == "assistant":
        message = record["message"]
        return message["id"], sum(message["usage"].get(f"{n}_tokens") or 0 for n in _CLAUDE_COUNTS)
    if record["type"] == "gemini":
        return record["id"], int(record["tokens"]["total"])
    total, last = (record["payload"]["info"][f"{n}_token_usage"] for n in ("total", "last"))
    # Its own total is an estimate after compaction, when no request was made.
    return total["total_tokens"], int(last["input_tokens"] + last["output_tokens"])


def _count(cursor: TranscriptCursor, request: object, tokens: int) -> None:
    """A request is written again each time that it grows, and counts once."""
    last, counted = cursor.get("last", (None, 0))
    counted = counted if request == last else 0
    if tokens > counted:
        cursor["tokens"] = cursor.get("tokens", 0) + tokens - counted
        cursor["last"] = request, tokens
