"""Formatting for a terminal. Untrusted text can neither send an escape nor start a line."""

import os
import re
import sys
import time
from collections.abc import Iterator
from typing import NotRequired, TypedDict
from unicodedata import east_asian_width

# Controls, line separators, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"upstream": 35, "sideways": 33, "downstream": 32, "peer": 34, "alert": 31}
GUTTER = "    | "


class MessageJson(TypedDict):
    """What is shown of a message, from an inbox or from the log."""

    seq: int
    at: int
    channel: str
    kind: str
    sender: str
    sender_type: str
    body: str
    violation: str | None
    recipient: NotRequired[str]
    status: NotRequired[str]


def one_line(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def colorize(text: str, style: str) -> str:
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{style}m{text}\x1b[0m"
    return text


def quote_body(body: str) -> list[str]:
    """Each line behind a gutter. Wrapped here, or padding could put text at the left edge."""
    lines = [one_line(line.expandtabs(4)) for line in re.split("\r?\n", body.rstrip("\r\n"))]
    if sys.stdout.isatty() and (columns := os.get_terminal_size().columns):
        lines = [part for line in lines for part in _wrap(line, columns - len(GUTTER))]
    return [GUTTER + line for line in lines]


def _wrap(line: str, cells: int) -> Iterator[str]:
    start = used = 0
    for index, character in enumerate(line):
        width = 2 if east_asian_width(character) in "WFA" or character == "\ufe0f" else 1
        if used + width > cells and index > start:
            after_space = line.rfind(" ", start, index) + 1
            end = after_space if after_space > start + 1 else index
            yield line[start:end]
            start, used = end, (index - end) * (1 if line[end:index].isascii() else 2)
            if used + width > cells and index > start:
                yield line[start:index]
                start, used = index, 0
        used += width
    yield line[start:]


def format_message(message: MessageJson) -> list[str]:
    channel = message["channel"]
    when = time.strftime("%H:%M:%S", time.localtime(message["at"] / 1000))
    who = message["sender"] + (" (human)" if message["sender_type"] == "human" else "")
    if "recipient" in message:
        who += f" -> {message['recipient']}"
    heading = [
        colorize(when, "2"),
        colorize(f"{one_line(channel):<10}", f"1;{_COLOURS.get(channel, 39)}"),
        colorize(one_line(message["kind"]), "1"),
        one_line(who),
        colorize(f"#{message['seq']}", "2"),
    ]
    if message["violation"]:
        label = "REFUSED" if message.get("status") == "refused" else "NO AUTHORITY"
        heading.append(colorize(one_line(f"{label}: {message['violation']}"), "1;31"))
    return ["  ".join(heading), *quote_body(message["body"])]


def format_state(state: str) -> str:
    return "never connected" if state == "new" else state.replace("_", " ")


def format_table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [one_line("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
