"""The two kinds of configuration file. Each adds Fivewire's entries to a text, or strips them.

They raise ValueError with the cause when a text cannot be edited safely.
"""

import json
import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from fivewire.connect import jsonc
from fivewire.hooks.connection import MCP_SERVER

_TAKEN = f"it already has an MCP server named {MCP_SERVER}; remove or rename that one"
_TABLE = re.compile(
    rf"^\[mcp_servers\.{MCP_SERVER}\].*\n(?:(?![ \t]*\[).*(?:\n|\Z))*", re.MULTILINE
)
# Codex runs no hook for what its model types into an open terminal.
_TERMINALS = "unified_exec_tty"
_NO_TERMINALS = f"{_TERMINALS} = false # Fivewire cannot gate what is typed into a terminal"
_OUR_LINE = re.compile(rf"^(?:features\.)?{_NO_TERMINALS}\r?\n?", re.MULTILINE)
_FEATURES = re.compile(r"^[ \t]*\[[ \t]*features[ \t]*\].*\n?", re.MULTILINE)


class Entry(NamedTuple):
    """An item for the list at `path` or, with a key, a member for the object there."""

    path: tuple[str, ...]
    value: Any
    key: str | None = None
    is_ours: Callable[[Any], bool] | None = None  # without it, an equal value that we added


class JsonFile(NamedTuple):
    name: str
    entries: Sequence[Entry]
    disable_flag: tuple[tuple[str, ...], bool] | None = None  # the setting that turns hooks off
    allows_comments: bool = False
    allows_bom: bool = False

    def parse(self, text: str) -> dict[str, Any]:
        data = jsonc.parse(text if text.strip() else "{}")
        if not isinstance(data, dict):
            raise ValueError("it should hold a JSON object")
        return data

    def add(self, text: str) -> str:
        data = self.parse(text)
        _check_hooks_enabled(data, self.disable_flag)
        if not self.allows_comments and jsonc.has_comments(text):
            raise ValueError("it has comments, for which the CLI would ignore all of it")
        text = text if text.strip() else "{}\n"
        for entry in self.entries:
            text = _add(text, entry)
        return text

    def strip(self, text: str, original: str) -> str:
        """`original` tells which of the shared values and containers were there before us."""
        before = self.parse(original)
        for entry in self.entries:
            for key in reversed(_our_keys(_get_in(self.parse(text), entry.path), entry, before)):
                text = jsonc.remove(text, (*entry.path, key))
                path = entry.path
                while (
                    path and not _get_in(self.parse(text), path) and _get_in(before, path) is None
                ):
                    text, path = jsonc.remove(text, path), path[:-1]
        return text


class TomlFile(NamedTuple):
    name: str
    server: dict[str, object]
    allows_bom: bool = True

    def parse(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text)

    def add(self, text: str) -> str:
        data = self.parse(text)
        _check_hooks_enabled(data, (("features", "hooks"), False))
        if _get_in(data, ("mcp_servers", MCP_SERVER)) is not None:
            raise ValueError(_TAKEN)
        # JSON's strings and lists of them are TOML too.
        lines = [f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in self.server.items()]
        newline = "\r\n" if "\r\n" in text else "\n"
        text = _without_terminals(_with_gap(text, newline), data, newline)
        text += newline.join([f"[mcp_servers.{MCP_SERVER}]", *lines, ""])
        try:
            self.parse(text)
        except ValueError:
            raise ValueError("mcp_servers should be [mcp_servers.NAME] tables") from None
        return text

    def strip(self, text: str, original: str) -> str:
        text, removed = _OUR_LINE.subn("", text)
        if removed and not self.parse(text).get("features") and not _FEATURES.search(original):
            text = _FEATURES.sub("", text, 1)
        if not is_our_server(_get_in(self.parse(text), ("mcp_servers", MCP_SERVER))):
            return text
        # Comments at the table's end are about whatever follows it.
        text = _TABLE.sub(lambda table: "".join(re.findall(r"(?m)^#.*\n?", table[0])), text, 1)
        if _get_in(self.parse(text), ("mcp_servers", MCP_SERVER)) is not None:
            raise ValueError(f"mcp_servers.{MCP_SERVER} was rearranged; remove it by hand")
        return text


def _with_gap(text: str, newline: str) -> str:
    return text + newline * (0 if not text else 1 if text.endswith("\n") else 2)


def _without_terminals(text: str, data: object, newline: str) -> str:
    setting = _get_in(data, ("features", _TERMINALS))
    if setting is False:
        return text
    if setting is not None:
        raise ValueError(f"features.{_TERMINALS} lets a paused agent type into an open terminal")
    line = _NO_TERMINALS + newline
    if _get_in(data, ("features",)) is None:
        return f"{text}[features]{newline}{line}{newline}"
    heading = _FEATURES.search(text)
    at = heading.end() if heading else 0
    text = text[:at] + (line if heading else f"features.{line}") + text[at:]
    with suppress(tomllib.TOMLDecodeError):
        if _get_in(tomllib.loads(text), ("features", _TERMINALS)) is False:
            return text
    raise ValueError(f"features should be a [features] table, or have {_TERMINALS} = false")


def is_our_server(server: Any) -> bool:
    arguments = _get_in(server, ("args",))
    return isinstance(arguments, list) and arguments[:2] == ["bridge", "--connection"]


def _get_in(data: Any, path: Sequence[str]) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _check_hooks_enabled(data: Any, disable_flag: tuple[tuple[str, ...], bool] | None) -> None:
    if disable_flag and _get_in(data, disable_flag[0]) is disable_flag[1]:
        raise ValueError(f"{'.'.join(disable_flag[0])} turns hooks off, so no pause would hold")


def _add(text: str, entry: Entry) -> str:
    found = jsonc.parse(text)
    for depth, key in enumerate(entry.path):
        kind = list if depth == len(entry.path) - 1 and not entry.key else dict
        if key not in found:
            text = jsonc.append(text, entry.path[:depth], kind(), key)
        found = found.get(key, kind())
        if not isinstance(found, kind):
            shape = "a list" if kind is list else "an object"
            raise ValueError(f"{'.'.join(entry.path[: depth + 1])} should be {shape}")
    if entry.key and entry.key in found:
        raise ValueError(_TAKEN)
    if not entry.key and entry.value in found:
        return text
    return jsonc.append(text, entry.path, entry.value, entry.key)


def _our_keys(found: Any, entry: Entry, before: Any) -> Sequence[str | int]:
    if entry.key:
        return [entry.key] if is_our_server(_get_in(found, (entry.key,))) else []
    items = enumerate(found if isinstance(found, list) else [])
    if entry.is_ours:
        return [index for index, item in items if entry.is_ours(item)]
    theirs = _get_in(before, entry.path)
    was_there = isinstance(theirs, list) and entry.value in theirs
    return [index for index, item in items if item == entry.value and not was_there]
